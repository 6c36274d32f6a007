"""Sparse rows cut into blocks. A fit visits its ratings this way, whether they are here or on a cluster."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import pairwise
from operator import call
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from penchant.domain.arrays import Floats, Sparse
from penchant_trainer.run import Run

ROW_COST = 40  # a solve costs about as much as gathering this many entries
CHUNK_COST, MOST_CHUNKS = 50_000, 256  # a chunk outweighs handing it to a thread
ALL_ONES = np.empty(0, np.float32)

Result = TypeVar("Result")
Arrays = Mapping[str, NDArray[Any]]


class Block(NamedTuple):
    """A stretch of rows, which it numbers from 0."""

    first: int  # the number of its first row among all the rows
    entries: Sparse
    weights: Floats  # one for each entry, or ALL_ONES

    @property
    def stop(self) -> int:
        return self.first + len(self.entries.starts) - 1


class Blocks:
    """The cuts depend on the rows alone, so results are the same on any number of threads or machines."""

    def __init__(self, entries: Sparse, run: Run, weights: Floats = ALL_ONES) -> None:
        self.counts, self.size = np.diff(entries.starts), len(entries.columns)
        self._blocks, self._run = [_cut(entries, weights, rows) for rows in chunks(entries)], run

    def each(
        self, work: Callable[..., Result], reads: Arrays, writes: Arrays, meanwhile: Sequence[Callable[[], None]] = ()
    ) -> list[Result]:
        """Call work(block, **arrays) for every block, with the block's own rows of each array.

        What it only writes may come to it as zeros. The jobs in `meanwhile` cannot be split, so they run beside.
        """
        arrays = {**reads, **writes}
        jobs: list[Callable[[], Any]] = [*meanwhile, *(partial(visit, work, block, arrays) for block in self._blocks)]
        return self._run.each(call, jobs)[len(meanwhile) :]

    def in_turn(self, work: Callable[..., None], state: Arrays) -> None:
        """Call work(block, **state) for one block after another. It may change any part of the state."""
        pass_along(work, self._blocks, state)


def hold(entries: Sparse, run: Run, weights: Floats = ALL_ONES) -> Blocks:
    """Keep the rows for many visits: on the run's cluster, if it has one."""
    return (run.cluster.hold if run.cluster else Blocks)(entries, run, weights)


def chunks(entries: Sparse) -> list[range]:
    """Cut the rows into stretches of about equal work."""
    work = entries.starts + ROW_COST * np.arange(len(entries.starts))
    count = min(1 + work[-1] // CHUNK_COST, MOST_CHUNKS)
    bounds = np.unique(np.searchsorted(work, np.linspace(0, work[-1], count + 1)))
    return [range(start, stop) for start, stop in pairwise(bounds.tolist())]


def visit(work: Callable[..., Result], block: Block, arrays: Arrays, first: int = 0) -> Result:
    """Work on a block with its rows of the arrays, which start at the row `first`."""
    return work(block, **rows_of(arrays, block.first - first, block.stop - first))


def pass_along(work: Callable[..., None], blocks: Iterable[Block], state: Arrays) -> None:
    for block in blocks:
        work(block, **state)


def rows_of(arrays: Arrays, start: int, stop: int) -> Arrays:
    return {name: array[start:stop] for name, array in arrays.items()}


def _cut(entries: Sparse, weights: Floats, rows: range) -> Block:
    span = slice(entries.starts[rows.start], entries.starts[rows.stop])
    return Block(rows.start, entries.stretch(rows.start, rows.stop), weights[span])
