"""Ratings as the models with a sigmoid link see them."""

from typing import NamedTuple, Self

import numpy as np

from penchant.domain.arrays import Floats
from penchant.domain.dataset import Dataset

NARROWEST = 1e-3  # of the scale; float32 shares cannot resolve much less


class Shares(NamedTuple):
    """The ratings as shares of the scale, from 0 to 1."""

    values: Floats
    mean: float
    deviation: float

    @classmethod
    def of(cls, data: Dataset) -> Self:
        shares = (data.ratings.values - data.scale.low) / (data.scale.width or 1.0)
        return cls(shares.astype(np.float32), float(shares.mean()), max(float(shares.std()), NARROWEST))

    @property
    def logit(self) -> float:
        """The score whose sigmoid is the mean."""
        mean = min(max(self.mean, NARROWEST**2), 1 - NARROWEST**2)
        return float(np.log(mean / (1 - mean)))
