"""What a fit is given besides its data: a seed, threads, perhaps a cluster, and somewhere to report progress."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Self, TypeVar

import numpy as np

from penchant.domain.errors import ClusterError, needs_extra

if TYPE_CHECKING:
    from penchant_trainer.cluster import Cluster

Job = TypeVar("Job")
Result = TypeVar("Result")
Watcher = Callable[[str, float], None]  # told the stage and the share done; it may raise to stop the work


@dataclass(frozen=True)
class Run:
    """A stretch of work that spans part of a progress bar."""

    seed: int = 0
    threads: int = 1
    watcher: Watcher = lambda stage, done: None
    stage: str = ""
    span: tuple[float, float] = (0.0, 1.0)
    curve: list[float] = field(default_factory=list)  # a fit appends its training RMSE where that costs nothing
    cluster: "Cluster | None" = None

    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    def advance(self, done: float) -> None:
        start, end = self.span
        self.watcher(self.stage, start + done * (end - start))

    def steps(self, count: int) -> Iterator[int]:
        """Count from 0 like `range`, reporting progress on the way."""
        for step in range(count):
            self.advance(step / count)
            yield step
        self.advance(1.0)

    def split(self, stages: Sequence[str], costs: Sequence[float] | None = None) -> list[Self]:
        """Divide this run into consecutive stages, each as long as its cost."""
        start, end = self.span
        marks = list(accumulate(costs or [1.0] * len(stages), initial=0.0))
        spans = pairwise(start + (end - start) * mark / marks[-1] for mark in marks)
        return [
            replace(self, stage=", ".join(filter(None, (self.stage, stage))), span=span, curve=[])
            for stage, span in zip(stages, spans, strict=True)
        ]

    def each(self, work: Callable[[Job], Result], jobs: Iterable[Job]) -> list[Result]:
        """Do the jobs on this run's threads. Cut work into jobs without regard to `threads`, so results agree."""
        listed = list(jobs)
        waiting, results = enumerate(listed), {}

        def take_jobs() -> None:
            try:
                for number, job in waiting:
                    results[number] = work(job)
            finally:
                deque(waiting, 0)  # after an error, leave no job for the others

        # This thread works as well: a future for each job, and waking to collect it, would cost a short job dearly.
        others = [_pool(self.threads - 1).submit(take_jobs) for _ in range(min(self.threads, len(listed)) - 1)]
        try:
            take_jobs()
        finally:
            for other in others:
                if not other.cancel():
                    other.result()
        return [results[number] for number in range(len(listed))]

    @contextmanager
    def on_cluster(self, address: str | None) -> Iterator[Self]:
        """Yield this run with the workers of that Dask scheduler, if there is an address."""
        if not address:
            yield self
            return
        try:
            from penchant_trainer.cluster import Cluster
        except ModuleNotFoundError:
            raise ClusterError(f"a cluster {needs_extra('cluster')}") from None
        with closing(Cluster(address, self.watcher)) as cluster:
            yield replace(self, cluster=cluster, watcher=cluster.watch)


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads)
