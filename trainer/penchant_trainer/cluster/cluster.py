"""What a run can ask of a cluster."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from penchant.domain.arrays import Floats, Sparse
from penchant_trainer.blocks import Blocks
from penchant_trainer.cluster.connection import Connection
from penchant_trainer.cluster.shards import Shards
from penchant_trainer.cluster.tasks import Tasks
from penchant_trainer.run import Run

Shared = TypeVar("Shared")
Result = TypeVar("Result")


class Cluster:
    def __init__(self, address: str) -> None:
        self._connection = Connection(address)

    def hold(self, entries: Sparse, run: Run, weights: Floats) -> Blocks:
        """Share out the blocks of these rows among the workers."""
        return Shards(self._connection, entries, run, weights)

    def perform(
        self, shared: Shared, jobs: Sequence[tuple[Callable[[Shared, Run], Result], Run]], run: Run
    ) -> list[Result]:
        """Do each job whole on some worker, with the seed of its own run. `run` shows the progress of all."""
        return Tasks(shared, jobs).perform(self._connection, run)

    def close(self) -> None:
        self._connection.close()
