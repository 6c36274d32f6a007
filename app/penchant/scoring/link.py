"""The scorer of models that squeeze a score into a range."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from penchant.domain.arrays import Doubles, Indices
from penchant.scoring.scorer import Scorer


def sigmoid(x: NDArray[Any]) -> NDArray[Any]:
    """Return 1 / (1 + exp(-x)), in about half the time of SciPy's `expit`."""
    y: NDArray[Any] = np.maximum(x, -80)  # exp(80) is finite in float32
    np.exp(np.negative(y, out=y), out=y)
    y += 1
    np.divide(1, y, out=y)
    return y


@dataclass(frozen=True, eq=False)
class LinkScorer(Scorer):
    """r(u, i) = low + width * f_L(... f_1(score(u, i))), where f_l(x) = sigmoid(w_l x + b_l)."""

    score: Scorer
    low: float
    width: float
    layers: Doubles  # a row (w, b) for each

    def predict(self, users: Indices, items: Indices, times: Doubles | None = None) -> Doubles:
        x = self.score.predict(users, items, times)
        for w, b in self.layers.tolist():
            x = sigmoid(w * x + b)
        return self.low + self.width * x
