"""Singular value projection."""

from pydantic import Field

from penchant.domain.dataset import Dataset
from penchant_trainer.models.spectral import Goal, LowRank, SpectralModel, Truncation
from penchant_trainer.run import Run


class Svp(SpectralModel):
    """Projected gradient descent on the squared error in the rated cells, from X = 0:

        X <- the truncated SVD of X + learning_rate * (Z - X in the rated cells)

    Z is the ratings standardised by item, and r(u, i) = m_i + s_i X_ui. An unknown user gets the item's mean m_i.
    """

    iterations: int = Field(20, ge=1, le=100_000)
    """Steps. Nothing else regularises X, so too many overfit."""
    learning_rate: float = Field(1.5, gt=0, le=100)
    """eta. Past 2 it diverges where most cells are rated."""

    def complete(self, goal: Goal, data: Dataset, run: Run) -> LowRank:
        return project(goal, self.rank, self.iterations, self.learning_rate, run)


def project(goal: Goal, rank: int, iterations: int, rate: float, run: Run) -> LowRank:
    truncation = Truncation(goal.cells, rank, run.rng())
    x = truncation.of(rate * goal.z)
    for _ in run.steps(iterations - 1):
        x = truncation.of(rate * goal.misfit(x, run), plus=x)
    return x
