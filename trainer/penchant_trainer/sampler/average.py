"""The mean prediction over the sweeps, as one pair of small matrices."""

import numpy as np

from penchant.domain.arrays import Floats
from penchant.linalg.low_rank import LowRankSum
from penchant_trainer.sampler.side import Side
from penchant_trainer.sampler.traits import like_newcomers

BLOCK = 4  # factors turn so slowly that this many sweeps can be averaged before they are multiplied


class Average:
    """It averages conditional means rather than draws: the same expectation for an unrated pair, with less noise."""

    def __init__(self, users: Side, items: Side) -> None:
        self._users, self._items = _Sums(users), _Sums(items)
        columns = users.rank + 2
        self._total = LowRankSum((len(users.counts), len(items.counts)), 2 * columns, 6 * columns)
        self._sweeps = self._pending = 0

    def add(self) -> None:
        """Count the sweep that has just ended."""
        for sums in self._users, self._items:
            sums.means += sums.side.rows.mean
            sums.stiffness += sums.side.information / sums.side.prior.precision
        self._sweeps += 1
        self._pending += 1

    def catch_up(self) -> None:
        """Do the slow part of `add`. Call it before the next, and before either prior changes."""
        if self._pending == BLOCK:
            self._flush()

    def factors(self) -> tuple[Floats, Floats]:
        """Return p and q such that p[u] . q[i] is the mean prediction."""
        users, items = self._users, self._items
        if self._pending:
            self._flush()
        self._add(users.joining, items.openness(self._sweeps))
        self._add(users.openness(self._sweeps), items.joining)
        p, q = self._total.factors()
        return p / users.importance, q / (items.importance * self._sweeps)

    def _flush(self) -> None:
        users, items, rank = self._users, self._items, self._users.side.rank
        left, right = users.means[:, : rank + 2], items.means[:, : rank + 2]
        for sums, rows, other in (users, left, items), (items, right, users):
            rows[:, -1], rows[:, rank] = rows[:, rank], self._pending  # from (p, b, 0) to (p, 1, b)
            sums.joining += rows[:, :-1] * other.side.prior.newcomer_effects()
        left[:, [rank, -1]] = left[:, [-1, rank]]
        self._add(left / np.float32(self._pending), right)
        users.means[:] = items.means[:] = self._pending = 0

    def _add(self, left: Floats, right: Floats) -> None:
        self._total.add(left * self._users.importance, right * self._items.importance)


class _Sums:
    """One side's sums over the sweeps.

    A rating of (u, i) also puts u among the raters of i, which moves the prior mean of i. Every rating that the model
    learnt from had that term, so a prediction must have it too. It is joining[u] . openness[i], and the reverse.
    """

    def __init__(self, side: Side) -> None:
        self.side, self.means = side, np.zeros_like(side.rows.mean)
        self.joining, self.stiffness = np.zeros((len(side.counts), side.rank + 1), np.float32), np.zeros(side.rank + 1)
        self.importance = np.sqrt(side.counts[:, None] + 1, dtype=np.float32)  # truncation spares the busy rows

    def openness(self, sweeps: int) -> Floats:
        """How far a newcomer to each row's set moves each lane: less, the more its own ratings hold it."""
        counts = self.side.counts[:, None].astype(np.float32)
        held = np.sqrt(counts + 1) * (1 + counts * (self.stiffness / sweeps).astype(np.float32))
        openness = np.asarray(1 / held, np.float32)
        newcomers = self.side.counts == 0
        openness[newcomers] = np.average(counts[:, 0].clip(1) ** -0.5, weights=like_newcomers(self.side.counts))
        return openness
