"""The scorer of a blend."""

from dataclasses import dataclass

import numpy as np

from penchant.domain.arrays import Doubles, Indices
from penchant.scoring.scorer import Scorer


@dataclass(frozen=True, eq=False)
class BlendScorer(Scorer):
    """r(u, i) = bias + sum of weights[m] * members[m](u, i)."""

    bias: float
    weights: tuple[float, ...]
    members: tuple[Scorer, ...]

    def predict(self, users: Indices, items: Indices, times: Doubles | None = None) -> Doubles:
        ratings = np.full(len(users), self.bias)
        for weight, member in zip(self.weights, self.members, strict=True):
            ratings += weight * member.predict(users, items, times)
        return ratings
