"""The baseline of the ETH Zurich report: an SVD, refined by alternating least squares."""

import numpy as np
from pydantic import Field

from penchant.domain.dataset import Dataset
from penchant_trainer.blocks import Blocks
from penchant_trainer.models.half_sweep import both_ways, half_sweep
from penchant_trainer.models.spectral import Goal, LowRank, SpectralModel, Truncation
from penchant_trainer.run import Run


class Baseline(SpectralModel):
    """r(u, i) = m_i + s_i p_u . q_i, minimising |Z - P Q'|^2 in the rated cells + lambda (|P|^2 + |Q|^2).

    Z is the ratings standardised by item. Its truncated SVD gives the start Q = V sqrt(Sigma), and each iteration
    solves P and then Q. An unknown user gets the item's mean m_i.
    """

    iterations: int = Field(5, ge=1, le=100_000)
    """Sweeps over the users and the items."""
    regularization: float = Field(8.0, gt=0, le=1e12)
    """lambda."""

    def complete(self, goal: Goal, data: Dataset, run: Run) -> LowRank:
        p, q = Truncation(goal.cells, self.rank, run.rng()).of(goal.z)
        q *= np.sqrt(np.linalg.norm(p, axis=0))
        by_user, by_item = (Blocks(side, run) for side in both_ways(data.ratings, goal.z, data.shape))
        for _ in run.steps(self.iterations):
            half_sweep(by_user, p, q, self.regularization)
            half_sweep(by_item, q, p, self.regularization)
            goal.misfit(LowRank(p, q), run)
        return LowRank(p, q)
