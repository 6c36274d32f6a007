"""Alternating least squares with a bias for each user and item."""

import numpy as np
from pydantic import Field

from penchant.domain.arrays import Floats
from penchant.domain.dataset import Dataset
from penchant.scoring.factors import FactorScorer
from penchant_trainer.blocks import Blocks, hold
from penchant_trainer.models.als import usual_penalty
from penchant_trainer.models.half_sweep import both_ways, half_sweep
from penchant_trainer.models.model import Model
from penchant_trainer.models.standard import Standard
from penchant_trainer.run import Run


class AlsBias(Model):
    """r(u, i) = mu + b_u + c_i + p_u . q_i, where mu is the mean rating.

    It minimises the squared error + lambda_u |P|^2 + lambda_v |Q|^2 + lambda_bu |b|^2 + lambda_bv |c|^2. Each iteration
    solves every (p_u, b_u) with the items fixed, then every (q_i, c_i). An unknown user or item has zeros.
    """

    shards = True

    rank: int = Field(14, ge=0, le=1024)
    """Factors for each user and item; 0 leaves the mean and the biases."""
    iterations: int = Field(15, ge=1, le=100_000)
    """Sweeps over the users and the items."""
    user_regularization: float | None = Field(None, gt=0)
    """lambda_u, added to the diagonal of each user's normal matrix. By default it suits the data's density."""
    item_regularization: float | None = Field(None, gt=0)
    """lambda_v, the same for items."""
    user_bias_regularization: float = Field(4.0, gt=0)
    """lambda_bu."""
    item_bias_regularization: float = Field(4.0, gt=0)
    """lambda_bv."""
    standardize: bool = True
    """Fit the ratings over their deviation, so that the same lambdas suit any scale."""

    def fit(self, data: Dataset, run: Run) -> FactorScorer:
        ratings = data.ratings.values
        standard = Standard.of(ratings) if self.standardize else Standard(float(ratings.mean()))
        by_user, by_item = both_ways(data.ratings, standard.values(ratings), data.shape)
        users, items = (np.zeros((count, self.rank + 1), np.float32) for count in data.shape)  # the bias comes last
        items[:, :-1] = run.rng().normal(0, 0.1, (len(items), self.rank))
        usual = usual_penalty(by_user, by_item)
        user_penalty, item_penalty = self.user_regularization or usual, self.item_regularization or usual
        of_users, of_items = hold(by_user, run), hold(by_item, run)
        for _ in run.steps(self.iterations):
            _solve(of_users, users, items, user_penalty, self.user_bias_regularization)
            error = _solve(of_items, items, users, item_penalty, self.item_bias_regularization)
            run.curve.append(standard.deviation * (error / len(ratings)) ** 0.5)
        items *= standard.deviation
        biases = users[:, -1] * standard.deviation, items[:, -1]
        return FactorScorer.with_biases(standard.mean, users[:, :-1], items[:, :-1], *biases)


BIASES_ALONE = AlsBias(rank=0, iterations=5)  # the usual baseline: the mean, and a bias for each user and item


def _solve(ratings: Blocks, x: Floats, other: Floats, penalty: float, bias_penalty: float) -> float:
    fixed = other.copy()
    fixed[:, -1] = 1
    penalties = [penalty] * (x.shape[1] - 1) + [bias_penalty]
    return half_sweep(ratings, x, fixed, penalties, offsets=other[:, -1])
