"""How far a pick vouches for the items that resemble it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from penchant.domain.arrays import Doubles, Floats, Frozen, Indices, Mask
from penchant.domain.scale import Scale

LEAST = 1e-3  # as good as none, but a weight can still be divided by it


@dataclass(frozen=True, eq=False)
class Regard(Frozen):
    """People who pick a film also pick its sequel, but someone who hated the one is not to be offered the other.

    A rating below `neutral` is a dislike, and one at the bottom of the scale counts half: among many other picks, it
    still shows where the user looks. Dislikes fade as they grow from a third of the user's picks, and count for nothing
    from two thirds on. Every other pick counts fully.
    """

    low: float
    neutral: float

    @classmethod
    def of(cls, scale: Scale, ratings: Doubles) -> Self:
        """Neutral is the middle of the scale, or the mean rating where people use only the lower half."""
        middle = scale.low + scale.width / 2
        return cls(float(scale.low), float(min(middle, ratings.mean()) if len(ratings) else middle))

    def dislikes(self, ratings: Floats) -> Mask:
        return ratings < np.float32(self.neutral)

    def shares(self, ratings: Floats, users: Indices | None = None) -> Floats:
        """Return how much each pick counts. Without `users`, they are all one user's."""
        disliked, shares = self.dislikes(ratings), np.ones(len(ratings), np.float32)
        if disliked.any():
            users = np.zeros(len(ratings), np.int32) if users is None else users
            fading = (2 - 3 * np.bincount(users, disliked) / np.bincount(users).clip(1)).clip(0, 1)
            heights = (ratings[disliked] - self.low) / (self.neutral - self.low)
            shares[disliked] = np.maximum(np.minimum(0.5 + heights, 1) * fading[users[disliked]], LEAST)
        return shares
