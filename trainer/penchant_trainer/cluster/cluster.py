"""What a run can ask of a cluster."""

from collections.abc import Sequence
from typing import TypeVar

from penchant.domain.arrays import Floats, Sparse
from penchant_trainer.blocks import Blocks
from penchant_trainer.cluster.connection import Connection
from penchant_trainer.cluster.shards import Shards
from penchant_trainer.cluster.tasks import Tasks
from penchant_trainer.placing import Task
from penchant_trainer.run import Run, Watcher

Shared = TypeVar("Shared")
Result = TypeVar("Result")


class Cluster:
    def __init__(self, address: str, watcher: Watcher) -> None:
        self._watcher, self._progress = watcher, ("", 0.0)
        self._connection = Connection(address, lambda: watcher(*self._progress))

    def watch(self, stage: str, done: float) -> None:
        """Tell the watcher. It is told the same again during any wait, so that it can end the wait."""
        self._progress = stage, done
        self._watcher(stage, done)

    def hold(self, entries: Sparse, run: Run, weights: Floats) -> Blocks:
        """Share out the blocks of these rows among the workers."""
        return Shards(self._connection, entries, run, weights)

    def perform(self, shared: Shared, tasks: Sequence[Task[Shared, Result]], run: Run) -> list[Result]:
        """Do each task whole on some worker."""
        return Tasks(shared, tasks).perform(self._connection, run)

    def close(self) -> None:
        self._connection.close()
