"""The truncated SVD, with iterated imputation."""

from pydantic import Field

from penchant.domain.dataset import Dataset
from penchant_trainer.models.spectral import Goal, LowRank, SpectralModel
from penchant_trainer.models.svp import project
from penchant_trainer.run import Run


class Svd(SpectralModel):
    """Fills the missing cells with the item's mean, and then again and again with the last reconstruction:

        X <- the truncated SVD of the matrix that is Z in the rated cells and X in the others

    Z is the ratings standardised by item, and r(u, i) = m_i + s_i X_ui. An unknown user gets the item's mean m_i.
    """

    iterations: int = Field(30, ge=1, le=100_000)
    """Decompositions; 1 is the plain SVD. Nothing else regularises X, so too many overfit."""

    def complete(self, goal: Goal, data: Dataset, run: Run) -> LowRank:
        # The filled matrix is X + (Z - X in the rated cells): a projected gradient step of size 1.
        return project(goal, self.rank, self.iterations, 1.0, run)
