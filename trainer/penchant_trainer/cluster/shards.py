"""One fit shared among the workers. Each is sent its blocks once, and after that only factors travel."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from operator import call
from typing import Any, NamedTuple, TypeVar

import numpy as np

from penchant.domain.arrays import Floats, Sparse
from penchant_trainer.blocks import Arrays, Block, Blocks, pass_along, rows_of, visit
from penchant_trainer.cluster.connection import Connection
from penchant_trainer.cluster.crew import Crew
from penchant_trainer.cluster.parcel import Parcel
from penchant_trainer.run import Run

PIECES_A_THREAD = 3  # so that work in turn waits for a short piece, and not for a worker's whole share

Result = TypeVar("Result")
Outcome = tuple[list[Result], Arrays]  # a result for each block of a piece, and the rows written


class Piece(NamedTuple):
    """Neighbouring blocks that one task works on."""

    start: int
    stop: int
    blocks: Any  # a future of their parcel


class Shards(Blocks):
    def __init__(self, connection: Connection, entries: Sparse, run: Run, weights: Floats) -> None:
        super().__init__(entries, run, weights)
        self._connection = connection

    def each(
        self, work: Callable[..., Result], reads: Arrays, writes: Arrays, meanwhile: Sequence[Callable[[], None]] = ()
    ) -> list[Result]:
        blanks = {name: array[:0] for name, array in writes.items()}

        async def on_one(crew: Crew, worker: str, pieces: list[Piece]) -> list[tuple[Piece, Parcel[Outcome[Result]]]]:
            sent, *rows = await crew.send(worker, (work, blanks), *(rows_of(reads, *piece[:2]) for piece in pieces))
            held = [piece.blocks for piece in pieces]
            tasks = crew.client.map(_each_block, [sent] * len(held), held, rows, workers=[worker], pure=False)
            return list(zip(pieces, await crew.client.gather(tasks), strict=True))

        async def on_all(crew: Crew) -> list[list[tuple[Piece, Parcel[Outcome[Result]]]]]:
            return await asyncio.gather(*(on_one(crew, *share) for share in (await self._shares(crew)).items()))

        pool = ThreadPoolExecutor()
        beside = pool.map(call, meanwhile)
        pool.shutdown(wait=False)  # an error here must not wait for them
        shares = self._connection.attempt(lambda crew: crew.needing(crew.threads, on_all(crew)))
        results: list[Result] = []
        for piece, outcome in (each for share in shares for each in share):
            some, written = outcome.open()
            results += some
            _copy(written, rows_of(writes, piece.start, piece.stop))
        list(beside)
        return results

    def in_turn(self, work: Callable[..., None], state: Arrays) -> None:
        async def relay(crew: Crew) -> Parcel[tuple[Callable[..., None], Arrays]]:
            shares = await self._shares(crew)
            [baton] = await crew.send(min(shares), (work, state))
            for worker, pieces in shares.items():
                held = [piece.blocks for piece in pieces]
                baton = crew.client.submit(_blocks_in_turn, baton, *held, workers=[worker], pure=False, priority=1)
            parcel: Parcel[tuple[Callable[..., None], Arrays]] = await baton
            return parcel

        if self._blocks:
            _copy(self._connection.attempt(lambda crew: crew.needing(crew.threads, relay(crew))).open()[1], state)

    async def _shares(self, crew: Crew) -> dict[str, list[Piece]]:
        """Return each worker's pieces, in the order of the rows. A new crew is sent them first."""
        if self not in crew.held:
            crew.held[self] = asyncio.ensure_future(self._deal(crew))
        shares: dict[str, list[Piece]] = await crew.held[self]
        return shares

    async def _deal(self, crew: Crew) -> dict[str, list[Piece]]:
        threads = np.cumsum([0, *crew.threads.values()])
        cuts = np.linspace(0, len(self._blocks), PIECES_A_THREAD * threads[-1] + 1).round().astype(int)
        shares = {}
        for worker, (first, last) in zip(crew.threads, pairwise(PIECES_A_THREAD * threads), strict=True):
            if pieces := [self._blocks[start:stop] for start, stop in pairwise(np.unique(cuts[first : last + 1]))]:
                sent = zip(pieces, await crew.send(worker, *pieces), strict=True)
                shares[worker] = [Piece(blocks[0].first, blocks[-1].stop, future) for blocks, future in sent]
        return shares


def _each_block(
    order: Parcel[tuple[Callable[..., Result], Arrays]], held: Parcel[list[Block]], rows: Parcel[Arrays]
) -> Parcel[Outcome[Result]]:
    (work, blanks), blocks = order.open(), held.open()
    first, count = blocks[0].first, blocks[-1].stop - blocks[0].first
    arrays = {name: np.zeros((count, *blank.shape[1:]), blank.dtype) for name, blank in blanks.items()}
    arrays.update(rows.open())
    return Parcel(([visit(work, block, arrays, first) for block in blocks], {name: arrays[name] for name in blanks}))


def _blocks_in_turn(
    baton: Parcel[tuple[Callable[..., None], Arrays]], *held: Parcel[list[Block]]
) -> Parcel[tuple[Callable[..., None], Arrays]]:
    work, state = baton.open()
    pass_along(work, (block for piece in held for block in piece.open()), state)
    return Parcel((work, state))


def _copy(source: Arrays, target: Arrays) -> None:
    for name, array in source.items():
        target[name][:] = array
