"""How far a rating may be from its prediction."""

from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from penchant.domain.arrays import Doubles, Floats, Frozen
from penchant.domain.scale import Scale

PRIOR_RATINGS = 6  # of typical error, which steady the errors of a user or item that has few
LITTLE_KNOWN = 15  # ratings, with which a user or item is halfway to well known

Number = TypeVar("Number", float, Doubles)


@dataclass(frozen=True, eq=False)
class Intervals(Frozen):
    """A rating lies within exp(s_u + s_i + a + b x + c x^2) of its prediction, nine times in ten.

    x is the prediction's place on the scale, from -1 to 1. The spreads s are linear in the `traits` of the user and
    of the item.
    """

    scale: Scale
    unit: float  # the root mean square error on the training ratings
    user_weights: Doubles
    item_spreads: Floats  # with a last entry for the unknown item
    curve: tuple[float, float, float]  # a, b and c

    def user_spreads(self, squares: NDArray[Any], counts: NDArray[Any]) -> Floats:
        return (traits(squares / self.unit**2, counts) @ self.user_weights).astype(np.float32)

    def reach(self, spreads: Number, ratings: Number) -> Number:
        (a, b, c), x = self.curve, place(self.scale, ratings)
        reach: Number = np.e ** (spreads + a + x * (b + c * x))
        return reach


def place(scale: Scale, ratings: Number) -> Number:
    return 2 * (ratings - scale.low) / (scale.width or 1.0) - 1


def traits(squares: NDArray[Any], counts: NDArray[Any]) -> Doubles:
    """Describe users or items by their summed squared errors, in units, and their numbers of ratings.

    The columns say how erratic each is, how little known, and whether it is unknown.
    """
    erratic = np.log((squares + PRIOR_RATINGS) / (counts + PRIOR_RATINGS)) / 2
    return np.column_stack([erratic, LITTLE_KNOWN / (counts + LITTLE_KNOWN), counts == 0])
