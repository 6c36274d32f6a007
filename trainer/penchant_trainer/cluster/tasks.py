"""Whole fits as Dask tasks: folds, grid points and the members of a recipe."""

import asyncio
from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

from distributed import get_worker

from penchant_trainer.cluster.connection import Connection, Crew
from penchant_trainer.cluster.parcel import Parcel
from penchant_trainer.run import Run

Shared = TypeVar("Shared")
Result = TypeVar("Result")


class Abandoned(Exception):
    """Nobody waits for this task any more."""


class Tasks(Generic[Shared, Result]):
    """Dask places them, and repeats those of a lost worker. Results are kept as they come."""

    def __init__(self, shared: Shared, jobs: Sequence[tuple[Callable[[Shared, Run], Result], Run]]) -> None:
        self._shared, self._jobs = shared, jobs
        self._results: dict[int, Result] = {}

    def perform(self, connection: Connection, run: Run) -> list[Result]:
        def watch() -> None:
            run.advance(len(self._results) / len(self._jobs))

        watch()
        connection.attempt(self._finish, watch)
        watch()
        return [self._results[number] for number in range(len(self._jobs))]

    async def _finish(self, crew: Crew) -> None:
        left = [number for number in range(len(self._jobs)) if number not in self._results]
        workers = list(crew.threads)[: len(left)]  # no more than can have a task
        sending = crew.client.scatter([Parcel(self._shared)], workers=workers, broadcast=True, hash=False)
        [shared] = await crew.needing(workers, sending)
        threads = max(sum(crew.threads[worker] for worker in workers) // len(left), 1)

        async def finish(number: int) -> None:
            job, run = self._jobs[number]
            outcome = await crew.client.submit(_whole_fit, Parcel(job), shared, run.seed, threads, pure=False)
            self._results[number] = outcome.open()

        await crew.needing((), asyncio.gather(*map(finish, left)))


def _whole_fit(
    job: Parcel[Callable[[Shared, Run], Result]], shared: Parcel[Shared], seed: int, threads: int
) -> Parcel[Result]:
    worker: Any = get_worker()
    task = worker.state.tasks[worker.get_current_task()]

    def watch(_stage: str, _done: float) -> None:
        if task.state == "cancelled":  # Dask cannot stop a thread, so it has to notice
            raise Abandoned

    return Parcel(job.open()(shared.open(), Run(seed, min(threads, worker.state.nthreads), watch)))
