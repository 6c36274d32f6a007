"""Matrix factorisation with biases under a sigmoid link, by alternating least squares."""

import numpy as np
from pydantic import Field

from penchant.domain.arrays import Floats, Sparse
from penchant.domain.dataset import Dataset
from penchant.scoring.factors import FactorScorer
from penchant.scoring.link import LinkScorer, sigmoid
from penchant_trainer.blocks import Blocks
from penchant_trainer.models.cells import sample
from penchant_trainer.models.half_sweep import both_ways, half_sweep
from penchant_trainer.models.model import Model
from penchant_trainer.models.shares import Shares
from penchant_trainer.run import Run

FLATTEST = 0.02  # a slope is taken as at least this, which keeps a step short where the sigmoid has levelled out


class AlsSigmoidBias(Model):
    """r(u, i) = low + width * sigmoid(z), with z = mu + b_u + c_i + p_u . q_i and mu the score of the mean rating.

    It minimises the squared error, in standard deviations of the ratings, + lambda_u |P|^2 + lambda_v |Q|^2 +
    lambda_bu |b|^2 + lambda_bv |c|^2. Each iteration takes a Gauss-Newton step for the users and one for the items:
    with the link replaced by its tangent, of slope g, that is the half sweep of `als-bias` on the targets
    z + error / g with the weights g^2. An unknown user or item has zeros.
    """

    rank: int = Field(10, ge=0, le=1024)
    """Factors for each user and item."""
    iterations: int = Field(15, ge=1, le=100_000)
    """Sweeps over the users and the items."""
    user_regularization: float = Field(14.0, gt=0, le=1e12)
    """lambda_u."""
    item_regularization: float = Field(14.0, gt=0, le=1e12)
    """lambda_v."""
    user_bias_regularization: float = Field(3.0, gt=0, le=1e12)
    """lambda_bu."""
    item_bias_regularization: float = Field(3.0, gt=0, le=1e12)
    """lambda_bv."""

    def fit(self, data: Dataset, run: Run) -> LinkScorer:
        shares = Shares.of(data)
        by_user, by_item = both_ways(data.ratings, shares.values, data.shape)
        users, items = (np.zeros((count, self.rank + 1), np.float32) for count in data.shape)  # the bias comes last
        items[:, :-1] = run.rng().normal(0, 0.1, (len(items), self.rank))
        user_penalties = [self.user_regularization] * self.rank + [self.user_bias_regularization]
        item_penalties = [self.item_regularization] * self.rank + [self.item_bias_regularization]
        for _ in run.steps(self.iterations):
            gauss_newton_step(by_user, users, items, user_penalties, shares, run)
            error = gauss_newton_step(by_item, items, users, item_penalties, shares, run)
            run.curve.append(data.scale.width * (error / len(data.ratings)) ** 0.5)
        scores = FactorScorer.with_biases(shares.logit, users[:, :-1], items[:, :-1], users[:, -1], items[:, -1])
        return LinkScorer(scores, data.scale.low, data.scale.width, np.array([[1.0, 0.0]]))


def gauss_newton_step(
    ratings: Sparse, x: Floats, other: Floats, penalties: list[float], shares: Shares, run: Run
) -> float:
    """Move one side's rows x, in place, to the minimum of the linearised loss. Return the squared error before."""
    fixed = other.copy()
    fixed[:, -1] = 1
    own = sample(ratings, x, fixed, run)
    predicted = sigmoid(own + (other[:, -1] + shares.logit)[ratings.columns])
    errors, slopes = ratings.values - predicted, predicted * (1 - predicted)
    curvatures = np.maximum(slopes, FLATTEST * 4 * shares.mean * (1 - shares.mean) + 1e-9) ** 2
    targets = own + slopes * errors / curvatures
    weights = (curvatures / shares.deviation**2).astype(np.float32)
    half_sweep(Blocks(ratings._replace(values=targets), run, weights), x, fixed, penalties)
    return float(errors @ errors)
