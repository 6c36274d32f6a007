"""Why an item has the score that it has."""

from typing import NamedTuple

import numpy as np

from penchant.domain.arrays import Indices
from penchant.domain.scale import Scale
from penchant.scoring.history import UNRATED
from penchant.scoring.ranker import Ranker
from penchant.scoring.selection import largest
from penchant.scoring.tables import People, Shelves
from penchant.scoring.tastes import BASE, Tastes


class Reason(NamedTuple):
    """One of the user's own items, and how much of a score it accounts for."""

    item: int
    contribution: float
    rating: float | None  # None for an item that the user only interacted with


def reasons(
    ranker: Ranker, tastes: Tastes, shelves: Shelves, scale: Scale, people: People, row: int, items: Indices, n: int
) -> list[list[Reason]]:
    """Split each item's score among the picks of the user in `row`, and return the n largest parts above zero.

    The chance of a pick is a sum over the user's items, and their taste is one over their ratings. What the ratings
    together do to the chance of liking is shared out in proportion, so a low rating can count against an item.
    """
    (own, weights), ratings = people.picked.row(row), people.ratings_of(row)
    regards = ranker.regard.shares(ratings)
    strengths = weights / ranker.warmth(ratings, regards, scale.liked)
    vector_parts = ranker.vector_parts(shelves.vectors(own), strengths, regards)
    parts = weights[:, None] * ranker.link_parts(own, items)
    parts += vector_parts @ shelves.vectors(items).T * shelves.gains(items)
    picks = np.maximum(shelves.priors(items) + parts.sum(axis=0), 0)

    is_rated = ratings != UNRATED
    rated, wanted = shelves.tastes(own[is_rated]), shelves.tastes(items)
    surprises = (ratings[is_rated] - scale.liked) / tastes.unit - rated[:, BASE]
    taste_parts = (surprises[:, None] * rated) @ tastes.covariance(rated) @ wanted.T
    now, moved = wanted @ people.tastes[row], taste_parts.sum(axis=0)
    with_ratings, without = ranker.liking(now), ranker.liking(now - moved)
    parts *= without
    parts[is_rated] += taste_parts * picks * (with_ratings - without) / np.where(moved == 0, 1, moved)
    parts[own[:, None] == items] = 0  # a seen item is no reason for itself
    parts[ranker.regard.dislikes(ratings)] = 0

    def reason(pick: int, part: float) -> Reason:
        rating = float(str(ratings[pick])) if is_rated[pick] else None  # through text, a float32's 3.7 stays 3.7
        return Reason(int(own[pick]), float(part), rating)

    return [
        [reason(pick, column[pick]) for pick in largest(column, np.flatnonzero(column > 0), n)]
        for column in parts.T.copy()
    ]
