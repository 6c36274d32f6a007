"""What a user has done, as the recommender takes it."""

from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from penchant.domain.arrays import Doubles, Floats, Indices, Mask
from penchant.domain.features import Described

NO_ITEMS: Indices = np.empty(0, np.int32)
UNRATED = np.finfo(np.float32).max  # in place of a rating; as it is not low, the pick counts as a liked one
WEAKEST, STRONGEST = 0.01, 4.0


class History(NamedTuple):
    """Everything that is stored about one user now, in any order. Items of -1 are ignored."""

    rated: Indices = NO_ITEMS  # distinct
    ratings: Doubles = np.empty(0)
    touched: Indices = NO_ITEMS  # the item of each interaction; repeats add up
    weights: Doubles = np.empty(0)
    attributes: Described = MappingProxyType({})


class Picks(NamedTuple):
    """Ratings and interactions as one list, in rising order of what was picked."""

    keys: NDArray[Any]  # items, or pairs of a user and an item
    strengths: Floats
    ratings: Floats  # UNRATED where there are only interactions


def merge(rated: NDArray[Any], ratings: Doubles, touched: NDArray[Any], weights: Doubles, usual: float) -> Picks:
    """A rating has strength 1, as have interactions that add up to the `usual` weight. More count ever less."""
    if len(touched) == 0:
        order = np.argsort(rated, kind="stable")
        return Picks(rated[order], np.ones(len(rated), np.float32), ratings[order].astype(np.float32))
    keys, places = np.unique(np.concatenate([rated, touched]), return_inverse=True)
    totals = np.bincount(places, np.concatenate([np.ones(len(rated)), weights / usual]))
    given = np.full(len(keys), UNRATED, np.float32)
    given[places[: len(rated)]] = ratings
    return Picks(keys, np.log2(1 + totals).clip(WEAKEST, STRONGEST).astype(np.float32), given)


def differences(items: Indices, ratings: Floats, old_items: Indices, old_ratings: Floats) -> tuple[Mask, Mask]:
    """Mark the ratings that came among a user's picks, and those that went among the old. A changed one did both."""
    came, went = ratings != UNRATED, old_ratings != UNRATED
    _, new, old = np.intersect1d(items, old_items, assume_unique=True, return_indices=True)
    same = ratings[new] == old_ratings[old]
    came[new[same]] = went[old[same]] = False
    return came, went
