"""Ratings and interactions as the ranker learns from them: who picked what, and how strongly."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from penchant.domain.arrays import Floats, Indices, Sparse
from penchant.domain.dataset import Dataset
from penchant.linalg.sparse import row_numbers, transpose
from penchant.scoring.history import merge
from penchant.scoring.regard import Regard


@dataclass(frozen=True, eq=False)
class PickMatrix:
    by_user: Sparse  # strengths
    ratings: Floats  # one for each entry of `by_user`; UNRATED for none
    shape: tuple[int, int]
    usual_weight: float
    regard: Regard

    @classmethod
    def of(cls, data: Dataset) -> Self:
        rated, touched, weights = data.ratings.pair_keys(), data.interactions.pair_keys(), data.interactions.values
        totals = np.bincount(np.unique(touched, return_inverse=True)[1], weights)
        usual = float(np.median(totals[totals > 0])) if totals.any() else 1.0
        keys, strengths, ratings = merge(rated, data.ratings.values, touched, weights, usual)
        starts = np.searchsorted(keys, np.arange(data.shape[0] + 1) << 32)
        regard = Regard.of(data.scale, data.ratings.values)
        return cls(Sparse(starts, keys.astype(np.int32), strengths), ratings, data.shape, usual, regard)

    def __len__(self) -> int:
        return len(self.ratings)

    @cached_property
    def by_item(self) -> Sparse:
        return transpose(self.by_user, self.shape[1])

    @cached_property
    def regards(self) -> Floats:
        """How much each entry of `by_user` counts towards its user's own list."""
        return self.regard.shares(self.ratings, row_numbers(self.by_user))

    @cached_property
    def user_counts(self) -> Indices:
        return np.diff(self.by_user.starts).astype(np.int32)

    @cached_property
    def item_counts(self) -> Indices:
        return np.bincount(self.by_user.columns, minlength=self.shape[1]).astype(np.int32)

    def as_csr(self) -> csr_array:
        starts, columns, values = self.by_user
        return csr_array((values, columns, starts), shape=self.shape)
