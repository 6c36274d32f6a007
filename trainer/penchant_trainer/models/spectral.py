"""What the models that are built on a truncated SVD have in common."""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np
from pydantic import Field
from scipy.linalg import qr

from penchant.domain.arrays import Floats
from penchant.domain.dataset import Dataset
from penchant.scoring.factors import FactorScorer
from penchant_trainer.models.cells import Cells
from penchant_trainer.models.model import Model
from penchant_trainer.models.standard import Standard
from penchant_trainer.run import Run

SPARE = 6  # vectors followed beyond the rank, so that the last wanted one converges too
FIRST_PASSES = 12


class LowRank(NamedTuple):
    """The matrix left @ right.T."""

    left: Floats
    right: Floats


class Truncation:
    """The truncated SVD of a sparse matrix plus a low-rank one, by subspace iteration.

    The matrix is expected to change little from call to call, so each call after the first starts from the last
    one's vectors and makes a single pass.
    """

    def __init__(self, cells: Cells, rank: int, rng: np.random.Generator) -> None:
        self._cells, self._rank, self._passes = cells, rank, FIRST_PASSES
        self._left = rng.standard_normal((cells.shape[0], min(rank + SPARE, *cells.shape)), np.float32)

    def of(self, values: Floats, plus: LowRank | None = None) -> LowRank:
        """Return U Sigma and V, by falling singular value."""
        for _ in range(self._passes):
            right = self._cells.transposed_times(values, self._left)
            if plus is not None:
                right += plus.right @ (plus.left.T @ self._left)
            right = qr(right, mode="economic", check_finite=False)[0]
            left = self._cells.times(values, right)
            if plus is not None:
                left += plus.left @ (plus.right.T @ right)
            axes = np.linalg.eigh(left.T @ left)[1][:, ::-1].copy()
            self._left = left @ axes
        self._passes = 1
        return LowRank(self._left[:, : self._rank], right @ axes[:, : self._rank])


class Goal(NamedTuple):
    """What X is fitted to."""

    cells: Cells
    z: Floats
    units: Floats  # what 1 in each value of Z is in ratings

    def misfit(self, x: LowRank, run: Run) -> Floats:
        """Return Z - X in the rated cells, and add its RMSE to the run's curve."""
        misfit = self.z - self.cells.sample(*x)
        run.curve.append(float(np.linalg.norm(misfit * self.units)) / len(misfit) ** 0.5)
        return misfit


class SpectralModel(Model):
    """r(u, i) = m_i + s_i X_ui, for a low-rank X that is fitted to Z_ui = (r_ui - m_i) / s_i.

    m_i and s_i are the mean and the deviation of the item's ratings. An unknown user gets m_i, and an unknown item
    the mean of all ratings.
    """

    rank: int = Field(3, ge=1, le=1024)
    """The rank of X, at most."""
    shrinkage: float = Field(5.0, ge=0, le=1e9)
    """Each item's mean and deviation count this many typical ratings beside its own."""

    @abstractmethod
    def complete(self, goal: Goal, data: Dataset, run: Run) -> LowRank:
        """Return X."""

    def fit(self, data: Dataset, run: Run) -> FactorScorer:
        standard, items = Standard.of(data.ratings.values), data.ratings.items
        values = standard.values(data.ratings.values)
        counts = np.maximum(np.bincount(items, minlength=data.shape[1]) + self.shrinkage, 1)
        means = np.bincount(items, values, len(counts)) / counts
        values -= means[items]
        deviations = np.sqrt((np.bincount(items, values**2, len(counts)) + self.shrinkage) / counts)
        z = (values / deviations.clip(1e-6)[items]).astype(np.float32)
        units = (standard.deviation * deviations).astype(np.float32)
        p, q = self.complete(Goal(Cells(data, run), z, units[items]), data, run)
        q = q * units[:, None]
        return FactorScorer.with_biases(standard.mean, p, q, np.zeros(len(p)), standard.deviation * means)
