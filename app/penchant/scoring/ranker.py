"""How likely a user is to pick an item up at all."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from penchant.domain.arrays import Doubles, Floats, Frozen, Indices, Sparse
from penchant.linalg.sparse import row_numbers
from penchant.scoring.regard import Regard
from penchant.scoring.selection import TASTES, add_head, add_rows
from penchant.scoring.tables import take_rows


@dataclass(frozen=True, eq=False)
class Head(Frozen):
    """A link from each of the most popular items to each other, in one byte."""

    members: Indices
    slots: Indices  # each item's place among the members, or -1
    levels: NDArray[np.int8]
    steps: Floats  # what one level is worth in each row

    @classmethod
    def of(cls, members: Indices, slots: Indices, links: Floats) -> Self:
        steps = np.abs(links).max(axis=1, initial=1e-20) / 127
        return cls(members, slots, np.rint(links / steps[:, None]).astype(np.int8), steps)

    def add(self, items: Indices, weights: Floats, out: Floats) -> None:
        add_head(self.levels, self.steps, self.slots, self.members, items, weights, out)


@dataclass(frozen=True, eq=False)
class Ranker(Frozen):
    """score(u, i) = pick(u, i) * like(u, i)^power, where

        pick(u, i) = prior_i + gain_i x_u . v_i + the sum over u's items j of w_uj (head_ji + neighbours_ji)
        like(u, i) = sigmoid(slope t_u . q_i + lean)

    x and v are the vectors of implicit ALS, and t and q the tastes. w_uj is the strength of the pick, times `lukewarm`
    if u rated j and did not like it. `regard` scales a disliked item's part in both w and x. For a user with no items,
    the favourites of their features stand in for the sum.
    """

    head: Head
    neighbours: Sparse  # a row for each item, less the links that the head holds
    favourites: Sparse  # a row for each feature of users
    penalty: Doubles  # of implicit ALS: V'V + lambda I
    confidence: float  # of implicit ALS: what a pick of strength 1 weighs beyond any other pair
    by_feature: Floats  # the vector of an item that nobody has picked: its features' rows, plus the last row
    new_item: tuple[float, float]  # the prior and the gain of an item added after training
    usual_weight: float  # of a user's interactions with one item
    lukewarm: float
    regard: Regard
    slope: float
    lean: float
    power: float

    def liking(self, tastes: NDArray[Any]) -> Doubles:
        """Return like^power for these values of t_u . q_i."""
        return np.asarray(np.exp(-self.power * np.logaddexp(0, -self.slope * tastes.astype(float) - self.lean)))

    @cached_property
    def likings(self) -> Floats:
        return self.liking(TASTES).astype(np.float32)

    def add_links(self, items: Indices, weights: Floats, out: Floats) -> None:
        self.head.add(items, weights, out)
        add_rows(self.neighbours, items, weights, out)

    def warmth(self, ratings: Floats, regards: Floats, liked: float) -> Floats:
        """Return the factor from each pick's strength to its weight."""
        return np.where(ratings < np.float32(liked), np.float32(self.lukewarm) * regards, regards)

    def vector_parts(self, vectors: Floats, strengths: Floats, regards: Floats) -> Doubles:
        """Return a row for each pick, given its item's vector. The rows add up to the user's vector."""
        extra = self.confidence * strengths.astype(float)[:, None]
        pulls = vectors * ((1 + extra) * regards[:, None])
        return np.asarray(pulls @ np.linalg.inv(self.penalty + vectors.T @ (vectors * extra)))

    def link_parts(self, own: Indices, items: Indices) -> Floats:
        """Return the links from a user's items, as rows, to these distinct items, as columns."""
        parts = np.zeros((len(own), len(items)), np.float32)
        trained = len(self.head.slots)
        rows, columns = np.flatnonzero(own < trained), np.flatnonzero(items < trained)
        sources, targets = self.head.slots[own[rows]], self.head.slots[items[columns]]
        levels = self.head.levels[np.ix_(sources, targets)] * np.outer(sources >= 0, targets >= 0)
        parts[np.ix_(rows, columns)] = levels * self.head.steps[sources, None]

        links, order = take_rows(self.neighbours, own[rows]), np.argsort(items)
        wanted = np.isin(links.columns, items)
        places = order[np.searchsorted(items, links.columns[wanted], sorter=order)]
        parts[rows[row_numbers(links)[wanted]], places] += links.values[wanted]
        return parts
