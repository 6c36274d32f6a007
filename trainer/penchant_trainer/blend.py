"""The linear blend of a recipe's members."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict

from penchant.domain.arrays import Doubles
from penchant.domain.events import Events
from penchant.scoring.blend import BlendScorer
from penchant.scoring.scorer import Scorer

# The prior's strength, in ratings. It decides when few are held out, and vanishes beside thousands.
WEIGHT_PRIOR, BIAS_PRIOR = 4.0, 100.0


class Weights(NamedTuple):
    bias: float
    members: Doubles


class Blend(BaseModel):
    """r(u, i) = b + sum of w_m r_m(u, i), by least squares under a weak prior of equal weights and no bias."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    weights: Literal["non-negative", "free"] = "non-negative"
    bias: bool = True
    fit_on: Literal["held-out", "training"] = "held-out"

    def solve(self, predictions: Doubles, ratings: Doubles) -> Weights:
        """Weigh the members, given a column of predictions from each."""
        from scipy.optimize import lsq_linear  # slow to import, and a single model does without it

        count = predictions.shape[1]
        equal = np.full(count, 1 / count)
        noise = np.sqrt(np.mean((predictions @ equal - ratings) ** 2)) if len(ratings) else 0.0
        if count == 1 or noise == 0:
            return Weights(0.0, equal)
        centre = float(predictions.mean()) if self.bias else 0.0
        table = np.column_stack([predictions - centre, np.full(len(ratings), noise * self.bias), ratings - centre])
        strength = np.sqrt([*[WEIGHT_PRIOR] * count, BIAS_PRIOR])
        prior = np.column_stack([np.diag(strength), strength * np.append(equal, 0)])
        reduced = np.linalg.qr(np.vstack([table / noise, prior]), mode="r")
        lowest = np.append(np.full(count, 0 if self.weights == "non-negative" else -np.inf), -np.inf)
        solution = lsq_linear(reduced[:, :-1], reduced[:, -1], (lowest, np.inf), method="bvls").x
        weights = solution[:-1]
        return Weights(float(centre * (1 - weights.sum()) + noise * solution[-1]), weights)

    def weigh(self, scorers: Sequence[Scorer], train: Events, held_out: Events) -> Weights:
        """Weigh members that were fitted on `train`."""
        ratings = held_out if self.fit_on == "held-out" else train
        columns = [scorer.predict(ratings.users, ratings.items, ratings.times) for scorer in scorers]
        return self.solve(np.column_stack(columns), ratings.values)


def combine(bias: float, weighted: Sequence[tuple[float, Scorer]]) -> Scorer:
    """Return one scorer for the weighted sum."""
    if len(weighted) == 1 and (bias, weighted[0][0]) == (0, 1):
        return weighted[0][1]
    return BlendScorer(bias, tuple(float(weight) for weight, _ in weighted), tuple(scorer for _, scorer in weighted))
