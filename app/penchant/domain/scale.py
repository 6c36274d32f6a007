"""The range that ratings lie in."""

from dataclasses import dataclass

import numpy as np

from penchant.domain.arrays import Doubles, Frozen, Mask
from penchant.domain.errors import InputError

MAX_MAGNITUDE = 1e12  # squares and their sums stay finite in float32


@dataclass(frozen=True)
class Scale(Frozen):
    low: float
    high: float

    def __post_init__(self) -> None:
        if not -MAX_MAGNITUDE <= self.low <= self.high <= MAX_MAGNITUDE:
            raise InputError(f"a scale runs from its minimum to its maximum, within ±{MAX_MAGNITUDE:g}; got {self}")

    def __str__(self) -> str:
        return f"{self.low:g} to {self.high:g}"

    @property
    def width(self) -> float:
        return self.high - self.low

    @property
    def liked(self) -> float:
        """The lowest rating in the top quarter of the scale."""
        return self.high - self.width / 4

    def holds(self, ratings: Doubles) -> Mask:
        return (ratings >= self.low) & (ratings <= self.high)

    def clip(self, ratings: Doubles) -> Doubles:
        return np.minimum(np.maximum(ratings, self.low), self.high)


DEFAULT_SCALE = Scale(1, 5)
USUAL_SCALES = (Scale(0, 1), DEFAULT_SCALE, Scale(0.5, 5), Scale(0, 5), Scale(1, 10), Scale(0, 10))
FEW_RATINGS = 20  # among so few, a lone 10 is no sign of a typing error


def infer_scale(ratings: Doubles) -> Scale:
    """Return the narrowest usual scale that holds the ratings, strays aside, or else their range.

    Strays are one rating, or under 0.1% of them, further outside a scale than its width. The scale leaves them
    out, so that the caller reports them as bad rows.
    """
    if len(ratings) == 0:
        return DEFAULT_SCALE
    may_have_strays = len(ratings) > FEW_RATINGS or not USUAL_SCALES[-1].holds(ratings).all()
    for scale in USUAL_SCALES:
        outside = ratings[~scale.holds(ratings)]
        few = len(outside) < len(ratings) and (len(outside) == 1 or len(outside) < len(ratings) / 1000)
        far = few and (np.abs(outside - scale.clip(outside)) > scale.width).all()
        if len(outside) == 0 or (may_have_strays and far):
            return scale
    return Scale(float(ratings.min()), float(ratings.max()))
