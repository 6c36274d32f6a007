"""Ratings and interactions as the ranker learns from them: who picked what, and how strongly."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.sparse import csr_array, get_index_dtype

from penchant.domain.arrays import Floats, Indices, Sparse
from penchant.domain.dataset import Dataset
from penchant.domain.events import Events
from penchant.scoring.history import merge
from penchant.scoring.regard import Regard

EVENTS_AT_ONCE = 1 << 18  # the work on them takes several times their memory


@dataclass(frozen=True, eq=False)
class PickMatrix:
    by_user: Sparse  # strengths
    ratings: Floats  # one for each entry of `by_user`; UNRATED for none
    regards: Floats  # how much each entry counts towards its user's own list
    shape: tuple[int, int]
    usual_weight: float
    regard: Regard

    @classmethod
    def of(cls, data: Dataset) -> Self:
        usual, regard = _usual_weight(data), Regard.of(data.scale, data.ratings.values)
        most = len(data.ratings) + len(data.interactions)  # pages that stay unused take no memory
        starts, items = np.zeros(data.shape[0] + 1, np.int64), np.empty(most, np.int32)
        strengths, ratings, regards = (np.empty(most, np.float32) for _ in range(3))
        for first, stop, rated, touched in _stretches(data):
            picks = merge(rated.pair_keys(), rated.values, touched.pair_keys(), touched.values, usual)
            starts[first : stop + 1] = starts[first] + picks.keys.searchsorted(np.arange(first, stop + 1) << 32)
            own = slice(starts[first], starts[stop])
            items[own], strengths[own], ratings[own] = picks.keys.astype(np.int32), picks.strengths, picks.ratings
            regards[own] = regard.shares(picks.ratings, (picks.keys >> 32) - first)
        used = slice(starts[-1])
        return cls(
            Sparse(starts, items[used], strengths[used]), ratings[used], regards[used], data.shape, usual, regard
        )

    def __len__(self) -> int:
        return len(self.ratings)

    @property
    def by_item(self) -> Sparse:
        """It is made anew each time, so that it takes memory only while it is in use."""
        return by_column(self.by_user, self.shape[1])

    @cached_property
    def user_counts(self) -> Indices:
        return np.diff(self.by_user.starts).astype(np.int32)

    @cached_property
    def item_counts(self) -> Indices:
        return np.bincount(self.by_user.columns, minlength=self.shape[1]).astype(np.int32)

    def as_csr(self) -> csr_array:
        return _matrix(self.by_user, self.shape[1])


def by_column(rows: Sparse, width: int) -> Sparse:
    """Transpose, with no memory but the result's."""
    columns = _matrix(rows, width).tocsc()
    return Sparse(columns.indptr.astype(np.int64), columns.indices.astype(np.int32, copy=False), columns.data)


def _matrix(rows: Sparse, width: int) -> csr_array:
    starts = rows.starts.astype(get_index_dtype(maxval=rows.starts[-1]))  # else SciPy widens the columns to match
    return csr_array((rows.values, rows.columns, starts), shape=(len(starts) - 1, width))


def _stretches(data: Dataset) -> Iterator[tuple[int, int, Events, Events]]:
    """Cut the users into stretches. Yield the first user and the end of each, its ratings and its interactions."""
    rated, touched = (events.user_starts(data.shape[0]) for events in (data.ratings, data.interactions))
    firsts = np.unique((rated + touched)[:-1] // EVENTS_AT_ONCE, return_index=True)[1]
    for first, stop in pairwise([*firsts.tolist(), data.shape[0]]):
        ratings = data.ratings.take(slice(rated[first], rated[stop]))
        yield first, stop, ratings, data.interactions.take(slice(touched[first], touched[stop]))


def _usual_weight(data: Dataset) -> float:
    """Return the median total of a user's interactions with one item."""
    totals = [np.empty(0)]
    for *_, touched in _stretches(data):
        sums = np.add.reduceat(touched.values, np.flatnonzero(np.diff(touched.pair_keys(), prepend=-1)))
        totals.append(sums[sums > 0])
    positive = np.concatenate(totals)
    return float(np.median(positive, overwrite_input=True)) if len(positive) else 1.0
