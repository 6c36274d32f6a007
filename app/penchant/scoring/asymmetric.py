"""The scorer of asymmetric SVD."""

from dataclasses import dataclass

import numpy as np

from penchant.domain.arrays import Floats
from penchant.scoring.factors import FactorScorer
from penchant.scoring.history import History


@dataclass(frozen=True, eq=False)
class AsymmetricScorer(FactorScorer):
    """A factor scorer that can work out anyone's row from their history. `users` holds those of training."""

    rated_factors: Floats  # z
    implicit_factors: Floats  # x
    shrinkage: float

    def user_row(self, history: History) -> Floats:
        """Return the row that `users` would hold for this history. Items that training did not see are ignored."""
        seen = np.union1d(history.rated, history.touched)
        seen = seen[(seen >= 0) & (seen < len(self.implicit_factors))]
        known = np.isin(history.rated, seen)
        rated = history.rated[known]
        errors = history.ratings[known] - self.mean - self.items[rated, -1]
        bias = errors.sum() / (self.shrinkage + len(rated))
        explicit = (errors - bias) @ self.rated_factors[rated] / np.sqrt(max(len(rated), 1))
        implicit = self.implicit_factors[seen].sum(axis=0) / np.sqrt(max(len(seen), 1))
        return np.append(explicit + implicit, [bias, 1]).astype(np.float32)
