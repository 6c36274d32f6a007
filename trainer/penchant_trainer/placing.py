"""Where each of several fits runs: here, or whole on a cluster's worker."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Generic, NamedTuple, TypeVar

from penchant_trainer.models.model import Model
from penchant_trainer.run import Run

SHARD_FROM = 5_000_000  # ratings: with fewer, a cluster is faster with a whole fit for each of its threads

Shared = TypeVar("Shared")
Result = TypeVar("Result")


class Task(NamedTuple, Generic[Shared, Result]):
    stage: str
    work: Callable[[Shared, Run], Result]
    seed: int
    here: bool  # even with a cluster, which the work then uses in its own way


def perform(shared: Shared, tasks: Sequence[Task[Shared, Result]], run: Run) -> list[Result]:
    """Do in turn the tasks that stay here, then the others side by side on the cluster."""
    near = {number: task for number, task in enumerate(tasks) if task.here or not run.cluster}
    far = {number: task for number, task in enumerate(tasks) if number not in near}
    *runs, rest = run.split([*(task.stage for task in near.values()), ""], [*[1] * len(near), len(far)])
    results = {
        number: task.work(shared, replace(its_run, seed=task.seed))
        for (number, task), its_run in zip(near.items(), runs, strict=True)
    }
    if far and run.cluster:
        results.update(zip(far, run.cluster.perform(shared, list(far.values()), rest), strict=True))
    return [results[number] for number in range(len(tasks))]


def is_sharded(model: Model, ratings: int, fits: int) -> bool:
    """Tell whether a cluster should share this fit, one of so many, among its workers."""
    return model.shards and (fits == 1 or ratings >= SHARD_FROM)
