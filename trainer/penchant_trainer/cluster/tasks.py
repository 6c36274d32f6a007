"""Whole fits as Dask tasks: folds, grid points and the members of a recipe."""

import asyncio
import random
from collections.abc import Sequence
from typing import Any, Generic, TypeVar

from distributed import get_worker

from penchant_trainer.cluster.connection import Connection, KeepsFailing
from penchant_trainer.cluster.crew import Crew
from penchant_trainer.cluster.parcel import Parcel
from penchant_trainer.placing import Task
from penchant_trainer.run import Run

SUBMITTED_AT_ONCE = 1000

Shared = TypeVar("Shared")
Result = TypeVar("Result")


class Abandoned(Exception):
    """Nobody waits for this task any more."""


class Tasks(Generic[Shared, Result]):
    """Dask places them, and repeats those of a lost worker. Results are kept as they come."""

    def __init__(self, shared: Shared, tasks: Sequence[Task[Shared, Result]]) -> None:
        self._shared, self._tasks = shared, tasks
        self._results: dict[int, Result] = {}

    def perform(self, connection: Connection, run: Run) -> list[Result]:
        def watch() -> None:
            run.advance(len(self._results) / len(self._tasks))

        watch()
        while (done := len(self._results)) < len(self._tasks):
            try:
                connection.attempt(self._finish, watch)
            except KeepsFailing:
                if len(self._results) == done:
                    raise
        watch()
        return [self._results[number] for number in range(len(self._tasks))]

    async def _finish(self, crew: Crew) -> None:
        left = [number for number in range(len(self._tasks)) if number not in self._results]
        workers = random.sample(list(crew.threads), min(len(left), len(crew.threads)))
        sending = crew.client.scatter([Parcel(self._shared)], workers=workers, broadcast=True, hash=False)
        [shared] = await crew.needing(workers, sending)
        threads = max(sum(crew.threads[worker] for worker in workers) // len(left), 1)
        room = asyncio.Semaphore(SUBMITTED_AT_ONCE)

        async def finish(number: int) -> None:
            async with room:
                outcome = await crew.client.submit(_whole_fit, Parcel(self._tasks[number]), shared, threads, pure=False)
            self._results[number] = outcome.open()

        await crew.needing((), asyncio.gather(*map(finish, left)))


def _whole_fit(order: Parcel[Task[Shared, Result]], shared: Parcel[Shared], threads: int) -> Parcel[Result]:
    worker: Any = get_worker()
    task, record = order.open(), worker.state.tasks[worker.get_current_task()]

    def watch(_stage: str, _done: float) -> None:
        if record.state == "cancelled":  # Dask cannot stop a thread, so it has to notice
            raise Abandoned

    return Parcel(task.work(shared.open(), Run(task.seed, min(threads, worker.state.nthreads), watch)))
