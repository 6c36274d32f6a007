"""Nuclear norm relaxation."""

import numpy as np
from pydantic import Field

from penchant.domain.dataset import Dataset
from penchant_trainer.models.counts import without_outliers
from penchant_trainer.models.spectral import Goal, LowRank, SpectralModel, Truncation
from penchant_trainer.run import Run

NOISE_SHARE = 0.65  # X takes some noise out of Y as it grows, so a little may pass


class Nnr(SpectralModel):
    """Singular value thresholding, whose iterate Y stays sparse. From X = Y = 0:

        Y <- Y + learning_rate * (Z - X in the rated cells)
        X <- the truncated SVD of Y, with each singular value s made max(s - threshold, 0)

    Z is the ratings standardised by item, and r(u, i) = m_i + s_i X_ui. An unknown user gets the item's mean m_i.
    """

    rank: int = Field(10, ge=1, le=1024)
    """The rank of X, at most."""
    iterations: int = Field(60, ge=1, le=100_000)
    """Steps. Y grows with each, so that weaker patterns pass the threshold, and in the end noise."""
    learning_rate: float = Field(0.2, gt=0, le=100)
    """eta."""
    threshold: float | None = Field(None, ge=0, le=1e12)
    """tau. By default, 0.65 of the singular value that a Y of mere noise would reach by the last step."""

    def complete(self, goal: Goal, data: Dataset, run: Run) -> LowRank:
        rng = run.rng()
        threshold = self._default_threshold(goal, data, rng) if self.threshold is None else self.threshold
        truncation, y = Truncation(goal.cells, self.rank, rng), self.learning_rate * goal.z
        for _ in run.steps(self.iterations):
            left, right = truncation.of(y)
            x = LowRank(left * (1 - threshold / np.linalg.norm(left, axis=0).clip(1e-12)).clip(0), right)
            y += self.learning_rate * goal.misfit(x, run)
        return x

    def _default_threshold(self, goal: Goal, data: Dataset, rng: np.random.Generator) -> float:
        z = goal.z * rng.choice(np.array([-1, 1], np.float32), len(goal.z))
        for side in data.ratings.users, data.ratings.items:
            counts = np.bincount(side)
            z *= np.sqrt(without_outliers(counts) / counts.clip(1))[side]
        noise = Truncation(goal.cells, 1, rng).of(z)
        return NOISE_SHARE * self.iterations * self.learning_rate * float(np.linalg.norm(noise.left))
