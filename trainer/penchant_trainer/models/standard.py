"""Ratings in standard units, so that one set of defaults serves every scale."""

from dataclasses import dataclass
from typing import Self

from penchant.domain.arrays import Doubles


@dataclass(frozen=True)
class Standard:
    """A rating is mean + deviation * its standard value."""

    mean: float = 0.0
    deviation: float = 1.0

    @classmethod
    def of(cls, ratings: Doubles) -> Self:
        return cls(float(ratings.mean()), float(ratings.std()))

    def values(self, ratings: Doubles) -> Doubles:
        return (ratings - self.mean) / (self.deviation or 1.0)
