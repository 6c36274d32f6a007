"""The scorer of a factorization machine whose features depend on the time."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np

from penchant.domain.arrays import Doubles, Frozen, Indices, Offsets
from penchant.scoring.factors import FactorScorer
from penchant.scoring.scorer import Scorer


@dataclass(frozen=True, eq=False)
class Context(Frozen, ABC):
    """Something about a rating besides its user and item, which takes one of a few values."""

    @abstractmethod
    def rows(self, users: Indices, times: Doubles) -> Indices:
        """Return the number of each value. A time of NaN comes after every other."""


@dataclass(frozen=True, eq=False)
class Period(Context):
    """The first and the last period have no outer end, so nothing is extrapolated."""

    edges: Doubles

    def rows(self, users: Indices, times: Doubles) -> Indices:
        return self.edges.searchsorted(times).astype(np.int32)


@dataclass(frozen=True, eq=False)
class LastItem(Context):
    """The item that the user rated last before the time, or -1."""

    times: Doubles  # the distinct ones, rising
    keys: Offsets  # of each rating, rising: its user, then the place of its time among those
    items: Indices

    @classmethod
    def of(cls, users: Indices, items: Indices, times: Doubles) -> Self:
        """Learn from ratings that all have a time."""
        distinct = np.unique(times)
        keys = _keys(users, distinct.searchsorted(times))
        order = np.argsort(keys, kind="stable")
        return cls(distinct, keys[order], items[order])

    def rows(self, users: Indices, times: Doubles) -> Indices:
        last = self.keys.searchsorted(_keys(users, self.times.searchsorted(times))) - 1
        return np.where((last >= 0) & (self.keys[last] >> 32 == users), self.items[last], -1)


def _keys(users: Indices, places: Offsets) -> Offsets:
    return users.astype(np.int64) << 32 | places


@dataclass(frozen=True, eq=False)
class MachineScorer(Scorer):
    """The sum of a dot product for each pair among the user, the item and the contexts, in that order."""

    contexts: tuple[Context, ...]
    pairs: tuple[FactorScorer, ...]

    def predict(self, users: Indices, items: Indices, times: Doubles | None = None) -> Doubles:
        times = np.full(len(users), np.nan) if times is None else times
        sides = users, items, *(context.rows(users, times) for context in self.contexts)
        ratings = np.zeros(len(users))
        for pair, (left, right) in zip(self.pairs, combinations(sides, 2), strict=True):
            ratings += pair.predict(left, right)
        return ratings
