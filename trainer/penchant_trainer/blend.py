"""The linear blend of a recipe's members."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict
from threadpoolctl import threadpool_limits

from penchant.domain.arrays import Doubles, Sparse
from penchant.domain.dataset import Dataset
from penchant.domain.events import Events
from penchant.linalg.low_rank import truncate
from penchant.scoring.blend import BlendScorer
from penchant.scoring.factors import FactorScorer
from penchant.scoring.scorer import Scorer
from penchant.scoring.sittings import SittingScorer
from penchant_trainer.blocks import chunks

# The prior's strength, in ratings. It decides when few are held out, and vanishes beside thousands.
WEIGHT_PRIOR, BIAS_PRIOR = 4.0, 100.0
MERGED_RANK, MOST_SITTING_WEIGHT = 128, 1.5


class Weights(NamedTuple):
    bias: float
    members: Doubles


class Blend(BaseModel):
    """r(u, i) = b + sum of w_m r_m(u, i), by least squares under a weak prior of equal weights and no bias."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    weights: Literal["non-negative", "free"] = "non-negative"
    bias: bool = True
    fit_on: Literal["held-out", "training"] = "held-out"
    sittings: bool = False  # where ratings have times, correct the blend by its errors in the same sitting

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
        reduced = np.asarray(np.linalg.qr(np.vstack([table / noise, prior]), mode="r"))
        lowest = np.append(np.full(count, 0 if self.weights == "non-negative" else -np.inf), -np.inf)
        solution = lsq_linear(reduced[:, :-1], reduced[:, -1], (lowest, np.inf), method="bvls").x
        weights = solution[:-1]
        return Weights(float(centre * (1 - weights.sum()) + noise * solution[-1]), weights)

    def weigh(self, scorers: Sequence[Scorer], train: Events, held_out: Events) -> Weights:
        """Weigh members that were fitted on `train`."""
        ratings = held_out if self.fit_on == "held-out" else train
        columns = [scorer.predict(ratings.users, ratings.items, ratings.times) for scorer in scorers]
        return self.solve(np.column_stack(columns), ratings.values)

    def sitting_weight(self, scorer: Scorer, train: Dataset, held_out: Events) -> float:
        """Weigh the correction by sitting of a scorer that was fitted on `train`. It needs evidence to count at all."""
        if not self.sittings or train.ratings.times is None or len(held_out) == 0:
            return 0.0
        pairs = held_out.users, held_out.items, held_out.times
        errors, corrections = held_out.values - scorer.predict(*pairs), _sittings(scorer, train).predict(*pairs)
        agreement, energy = np.sum(errors * corrections), np.sum(corrections**2)
        if agreement <= 2 * np.sqrt(energy * np.mean(errors**2)):  # within two standard errors of nothing
            return 0.0
        return min(float(agreement / energy), MOST_SITTING_WEIGHT)


def combine(bias: float, weighted: Sequence[tuple[float, Scorer]]) -> Scorer:
    """Return one scorer for the weighted sum. Members that are plain dot products merge into one."""
    if len(weighted) == 1 and (bias, weighted[0][0]) == (0, 1):
        return weighted[0][1]
    linear = [(weight, scorer) for weight, scorer in weighted if type(scorer) is FactorScorer]
    apart = [(float(weight), scorer) for weight, scorer in weighted if type(scorer) is not FactorScorer]
    if linear:
        merged = _merge(bias, linear)
        if not apart:
            return merged
        bias, apart = 0.0, [(1.0, merged), *apart]
    return BlendScorer(bias, tuple(weight for weight, _ in apart), tuple(scorer for _, scorer in apart))


def with_sittings(scorer: Scorer, weight: float, data: Dataset) -> Scorer:
    """Add the correction by sitting to a scorer that was fitted on `data`."""
    return BlendScorer(0.0, (1.0, weight), (scorer, _sittings(scorer, data))) if weight else scorer


def _merge(bias: float, weighted: Sequence[tuple[float, FactorScorer]]) -> FactorScorer:
    users = np.hstack([scorer.users for _, scorer in weighted])
    items = np.hstack([float(weight) * scorer.items for weight, scorer in weighted])
    sizes = np.abs(users).max(axis=0) + np.float32(1e-30)  # members put the ratings' unit on different sides
    with threadpool_limits(1, "blas"):  # threaded BLAS may round differently
        factors = truncate(users / sizes, items * sizes, max(MERGED_RANK, *(s.users.shape[1] for _, s in weighted)))
    return FactorScorer(float(bias + sum(weight * scorer.mean for weight, scorer in weighted)), *factors)


def _sittings(scorer: Scorer, data: Dataset) -> SittingScorer:
    ratings = data.ratings
    assert ratings.times is not None
    if (untimed := np.isnan(ratings.times)).any():
        return _sittings(scorer, data.with_ratings(ratings.take(~untimed)))
    starts = ratings.user_starts(data.shape[0])
    times, errors = np.empty(len(ratings)), np.empty(len(ratings), np.float32)
    # A few users at a time, as the ratings are in order of user already.
    for some in chunks(Sparse(starts, ratings.items, errors)):
        start, stop = starts[some.start], starts[some.stop]
        users, when = ratings.users[start:stop], ratings.times[start:stop]
        order = np.lexsort((when, users))
        missed = ratings.values[start:stop] - scorer.predict(users, ratings.items[start:stop], when)
        times[start:stop], errors[start:stop] = when[order], missed[order]
    return SittingScorer(starts, times, errors)
