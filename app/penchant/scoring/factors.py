"""The scorer of every model that comes down to a dot product."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from penchant.domain.arrays import Doubles, Floats, Indices
from penchant.linalg.compiled import kernel
from penchant.scoring.scorer import Scorer


@dataclass(frozen=True, eq=False)
class FactorScorer(Scorer):
    """r(u, i) = mean + users[u] . items[i], where biases are columns like any other.

    Each matrix has one extra, last row: the unknown user or item, which -1 selects.
    """

    mean: float
    users: Floats
    items: Floats

    @classmethod
    def with_biases(
        cls, mean: float, p: NDArray[Any], q: NDArray[Any], user_biases: NDArray[Any], item_biases: NDArray[Any]
    ) -> Self:
        """Return r(u, i) = mean + b_u + c_i + p_u . q_i, where an unknown user or item has zeros."""
        users, items = (np.zeros((len(side) + 1, side.shape[1] + 2), np.float32) for side in (p, q))
        users[:-1, :-2], users[:-1, -2], users[:, -1] = p, user_biases, 1
        items[:-1, :-2], items[:, -2], items[:-1, -1] = q, 1, item_biases
        return cls(float(mean), users, items)

    def predict(self, users: Indices, items: Indices, times: Doubles | None = None) -> Doubles:
        ratings = np.empty(len(users))
        _pair_dots(self.mean, self.users, self.items, users, items, ratings)
        return ratings


@kernel
def _pair_dots(mean: float, left: Floats, right: Floats, rows: Indices, columns: Indices, out: Doubles) -> None:
    for pair in range(len(out)):
        x, y, total = left[rows[pair]], right[columns[pair]], np.float32(0)
        for k in range(len(x)):
            total += x[k] * y[k]
        out[pair] = mean + total
