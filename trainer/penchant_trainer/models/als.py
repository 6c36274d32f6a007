"""Alternating least squares."""

import numpy as np
from pydantic import Field

from penchant.domain.arrays import Floats, Sparse
from penchant.domain.dataset import Dataset
from penchant.scoring.factors import FactorScorer
from penchant_trainer.blocks import hold
from penchant_trainer.models.counts import without_outliers
from penchant_trainer.models.half_sweep import both_ways, half_sweep
from penchant_trainer.models.model import Model
from penchant_trainer.models.standard import Standard
from penchant_trainer.run import Run

NOISE_SHARE = 0.5


class Als(Model):
    """r(u, i) = p_u . q_i, minimising the squared error + lambda_u |P|^2 + lambda_v |Q|^2.

    Each iteration solves every p_u with Q fixed, then every q_i. A user or item with no ratings gets the average row.
    """

    shards = True

    rank: int = Field(10, ge=1, le=1024)
    """Factors for each user and item."""
    iterations: int = Field(15, ge=1, le=100_000)
    """Sweeps over the users and the items."""
    user_regularization: float | None = Field(None, gt=0)
    """lambda_u, added to the diagonal of each user's normal matrix. By default it suits the data's density."""
    item_regularization: float | None = Field(None, gt=0)
    """lambda_v, the same for items."""
    standardize: bool = True
    """Fit the ratings less their mean, over their deviation, so that the same lambdas suit any scale."""

    def fit(self, data: Dataset, run: Run) -> FactorScorer:
        standard = Standard.of(data.ratings.values) if self.standardize else Standard()
        by_user, by_item = both_ways(data.ratings, standard.values(data.ratings.values), data.shape)
        q = run.rng().normal(0, 0.1, (data.shape[1], self.rank)).astype(np.float32)
        p = np.zeros((data.shape[0], self.rank), np.float32)
        usual = usual_penalty(by_user, by_item)
        user_penalty, item_penalty = self.user_regularization or usual, self.item_regularization or usual
        of_users, of_items = hold(by_user, run), hold(by_item, run)
        for _ in run.steps(self.iterations):
            half_sweep(of_users, p, q, user_penalty)
            error = half_sweep(of_items, q, p, item_penalty)
            run.curve.append(standard.deviation * (error / len(data.ratings)) ** 0.5)
        return FactorScorer(standard.mean, filled(p, by_user), filled(q, by_item) * standard.deviation)


def usual_penalty(by_user: Sparse, by_item: Sparse) -> float:
    """Return a share of the largest singular value that noise would have in these cells.

    A penalty of lambda on both sides removes every factor whose singular value is less than lambda.
    """
    counts = (without_outliers(np.diff(side.starts)) for side in (by_user, by_item))
    busyness = sum(np.sqrt(np.sum(count**2) / np.sum(count)) for count in counts)
    return NOISE_SHARE * float(busyness) * (float(by_user.values.std()) or 1.0)


def filled(factors: Floats, ratings: Sparse) -> Floats:
    """Give the average row to the rows with no ratings, and to one more for the unknown."""
    rated = np.flatnonzero(np.diff(ratings.starts))
    rows = np.tile(factors[rated].mean(axis=0), (len(factors) + 1, 1))
    rows[rated] = factors[rated]
    return rows
