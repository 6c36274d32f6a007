"""What the recommender keeps for each user and for each item."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from penchant.domain.arrays import Floats, Frozen, Indices, Sparse
from penchant.scoring.history import NO_ITEMS


@dataclass(frozen=True, eq=False)
class People(Frozen):
    """A row for each user: all those of training, or one who has changed since."""

    picked: Sparse  # the items that each rated or interacted with, rising, and how much each counts for the ranker
    ratings: Floats  # one for each entry of `picked`; UNRATED for none
    features: Sparse
    vectors: Floats  # for the ranker
    tastes: Floats
    spreads: Floats  # for the intervals

    def ratings_of(self, row: int) -> Floats:
        return self.ratings[self.picked.starts[row] : self.picked.starts[row + 1]]


@dataclass(frozen=True, eq=False)
class Shelf(Frozen):
    """A row for each item: all those of training, or all those added since."""

    counts: Indices  # the users who had picked it by the time of training
    features: Sparse
    vectors: Floats
    tastes: Floats
    priors: Floats  # its part of everyone's score: popularity
    gains: Floats  # the weight of its vector in a score

    def __len__(self) -> int:
        return len(self.counts)

    def updated(self, rows: Indices, other: Self) -> Self:
        """Return this shelf with the other's items in these rows: its own, or the next free ones in order."""
        order = np.arange(max(len(self), rows.max(initial=-1) + 1))
        order[rows] = len(self) + np.arange(len(rows))
        (starts, columns, values), more = self.features, other.features
        features = Sparse(
            np.append(starts, starts[-1] + more.starts[1:]),
            np.append(columns, more.columns),
            np.append(values, more.values),
        )
        joined = {
            name: np.concatenate([getattr(self, name), getattr(other, name)])[order]
            for name in ("counts", "vectors", "tastes", "priors", "gains")
        }
        return type(self)(features=take_rows(features, order), **joined)

    @cached_property
    def lengths(self) -> Floats:
        return np.asarray(np.sqrt(np.einsum("ik,ik->i", self.vectors, self.vectors)))

    @cached_property
    def for_selection(self) -> tuple[Floats, Floats, Floats]:
        return self.vectors, self.tastes, np.stack([self.priors, self.gains, self.gains * self.lengths])


@dataclass(frozen=True, eq=False)
class Shelves(Frozen):
    """Every item. The numbers of the added ones follow on from those of training."""

    trained: Shelf
    added: Shelf

    def vectors(self, items: Indices) -> Floats:
        return self._rows(self.trained.vectors, self.added.vectors, items)

    def tastes(self, items: Indices) -> Floats:
        return self._rows(self.trained.tastes, self.added.tastes, items)

    def gains(self, items: Indices) -> Floats:
        return self._rows(self.trained.gains, self.added.gains, items)

    def priors(self, items: Indices) -> Floats:
        return self._rows(self.trained.priors, self.added.priors, items)

    @staticmethod
    def _rows(trained: Floats, added: Floats, items: Indices) -> Floats:
        if len(added) == 0:
            return trained[items]
        is_added = items >= len(trained)
        rows = np.empty((len(items), *trained.shape[1:]), np.float32)
        rows[~is_added], rows[is_added] = trained[items[~is_added]], added[items[is_added] - len(trained)]
        return rows


def sets(members: Sequence[Indices]) -> Sparse:
    """Return a row for each set, with 1 for each member."""
    columns = np.concatenate([NO_ITEMS, *members])
    return Sparse(np.cumsum([0, *map(len, members)]), columns, np.ones(len(columns), np.float32))


def take_rows(table: Sparse, rows: NDArray[Any]) -> Sparse:
    lengths = table.starts[rows + 1] - table.starts[rows]
    starts = np.append(0, lengths.cumsum())
    entries = np.arange(starts[-1]) + np.repeat(table.starts[rows] - starts[:-1], lengths)
    return Sparse(starts, table.columns[entries], table.values[entries])


def set_sum(effects: Floats, members: Indices) -> Floats:
    """Return the sum of the members' effects over the root of their number."""
    return np.asarray(effects[members].sum(axis=0) / np.float32(max(len(members), 1) ** 0.5))
