"""What a user has done, as the recommender takes it."""

from typing import NamedTuple

import numpy as np

from penchant.domain.arrays import Doubles, Indices
from penchant.domain.features import Described

NO_ITEMS: Indices = np.empty(0, np.int32)


class History(NamedTuple):
    """Everything that is stored about one user now, in any order. Items of -1 are ignored."""

    rated: Indices = NO_ITEMS  # distinct
    ratings: Doubles = np.empty(0)
    touched: Indices = NO_ITEMS  # the item of each interaction; repeats add up
    weights: Doubles = np.empty(0)
    attributes: Described = {}
