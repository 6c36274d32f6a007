"""The fitted parts of a recommender, and putting them together."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from penchant.domain.arrays import Floats, Sparse
from penchant.domain.dataset import Dataset
from penchant.linalg.sparse import group, row_numbers
from penchant.scoring.intervals import Intervals
from penchant.scoring.ranker import Head, Ranker
from penchant.scoring.recommender import Recommender
from penchant.scoring.scorer import Scorer
from penchant.scoring.selection import LANES
from penchant.scoring.tables import People, Shelf, Shelves, sets
from penchant_trainer.recommending.image import Image
from penchant_trainer.recommending.implicit_als import Vectors, fit_implicit_als
from penchant_trainer.recommending.links import Cooccurrence
from penchant_trainer.recommending.picks import PickMatrix
from penchant_trainer.recommending.regression import effects
from penchant_trainer.run import Run
from penchant_trainer.sets import attribute_sets

RANK = LANES - 1  # the most that each user is solved exactly for, as a changed one is
SWEEPS = 8
SLOPE = 1.7  # makes the sigmoid a normal distribution whose deviation is the scorer's typical error
FEATURE_RIDGE = 1.0
RARE = 10  # users: items with far fewer are all equally rare
FAVOURITE_WEIGHT = 5.0  # of what the users with the same features pick, against what everyone does


class Mix(NamedTuple):
    """The weights of the ranker's parts. The defaults serve where there is too little to tune on."""

    head: float = 1.0
    neighbours: float = 0.03
    head_vectors: float = 0.5
    tail_vectors: float = 0.5
    popularity: float = 0.1
    lukewarm: float = 0.8
    power: float = 0.4
    lean: float = 0.2
    novelty: float = 0.1  # the power of its `rarity` that multiplies an item's score


class AlsSetting(NamedTuple):
    confidence: float
    shrinkage: float  # the regularization, as a share of the largest singular value that random picks would have

    def fit(self, picks: PickMatrix, run: Run) -> Vectors:
        noise = sum(np.sqrt(len(picks) / max((c > 0).sum(), 1)) for c in (picks.user_counts, picks.item_counts))
        regularization = self.shrinkage * (1 + self.confidence) * max(noise, 1)
        users, items, penalty = fit_implicit_als(
            picks, RANK, self.confidence, regularization, SWEEPS, run, picks.regards
        )
        whole = np.eye(LANES)
        whole[:RANK, :RANK] = penalty
        return Vectors(np.pad(users, ((0, 1), (0, 1))), np.pad(items, ((0, 0), (0, 1))), whole)


@dataclass(frozen=True, eq=False)
class Parts:
    data: Dataset
    picks: PickMatrix
    scorer: Scorer
    image: Image
    intervals: Intervals
    user_spreads: Floats
    together: Cooccurrence
    ease: Floats
    favourites: Sparse
    als: AlsSetting
    vectors: Vectors

    @property
    def shares(self) -> Floats:
        """The share of users who pick each item, which is never quite zero."""
        return ((self.picks.item_counts + 0.5) / (np.count_nonzero(self.picks.user_counts) + 1)).astype(np.float32)

    @property
    def rarities(self) -> Floats:
        counts = self.picks.item_counts + np.float32(RARE)
        return np.asarray(counts.max(initial=RARE) / counts, np.float32)

    def assemble(self, mix: Mix) -> Recommender:
        data, picks = self.data, self.picks
        vectors, by_feature = self._with_unpicked_items()
        boosts, picked = self.rarities**mix.novelty, picks.item_counts > 0
        priors = mix.popularity * self.shares * boosts
        gains = np.where(self.together.slots >= 0, mix.head_vectors * boosts, mix.tail_vectors * boosts)
        features_each = max(len(data.user_features.rows.columns) / max(data.shape[0], 1), 1)
        ranker = Ranker(
            *self._links(mix, boosts),
            favourites=_scaled(self.favourites, FAVOURITE_WEIGHT * mix.popularity / features_each * boosts),
            penalty=self.vectors.penalty,
            confidence=self.als.confidence,
            by_feature=by_feature,
            new_item=(_median(priors[picked]), _median(gains[picked])),
            usual_weight=picks.usual_weight,
            lukewarm=mix.lukewarm,
            regard=picks.regard,
            slope=SLOPE,
            lean=mix.lean,
            power=mix.power,
        )
        weights = picks.by_user.values * ranker.warmth(picks.ratings, picks.regards, data.scale.liked)
        people = People(
            _with_empty_row(picks.by_user._replace(values=weights)),
            picks.ratings,
            _with_empty_row(data.user_features.rows),
            self.vectors.users,
            self.image.users,
            self.user_spreads,
        )
        trained = Shelf(picks.item_counts, data.item_features.rows, vectors, self.image.items, priors, gains)
        none = Shelf(trained.counts[:0], sets([]), vectors[:0], vectors[:0], priors[:0], gains[:0])
        return Recommender(
            data.scale,
            data.user_ids,
            data.item_ids,
            data.user_features,
            data.item_features,
            self.scorer,
            ranker,
            self.image.tastes,
            self.intervals,
            people,
            Shelves(trained, none),
        )

    def _links(self, mix: Mix, boosts: Floats) -> tuple[Head, Sparse]:
        """Weigh the links, and move the neighbours' into the head where it has a cell for them, which costs less."""
        members, slots = self.together.members, self.together.slots
        rows, (_, columns, values) = row_numbers(self.together.neighbours), self.together.neighbours
        dense, values = self.ease * (mix.head * boosts[members]), values * mix.neighbours * boosts[columns]
        inside = (slots[rows] >= 0) & (slots[columns] >= 0)
        dense[slots[rows[inside]], slots[columns[inside]]] += values[inside]
        return Head.of(members, slots, dense), group(rows[~inside], columns[~inside], values[~inside], len(slots))

    def _with_unpicked_items(self) -> tuple[Floats, Floats]:
        """Return the items' vectors, with those that nobody has picked made from their features, and the recipe."""
        vectors, picked = self.vectors.items.copy(), self.picks.item_counts > 0
        features = attribute_sets(self.data.item_features)
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        # At one length, so that a few hits do not speak for their whole genre.
        evened = vectors * (_median(lengths[picked]) / lengths.clip(1e-12))
        mean = evened.sum(axis=0) / np.float32(max(picked.sum(), 1))
        by_feature = effects(features, evened - mean, picked, FEATURE_RIDGE)
        vectors[~picked] = mean + features[~picked] @ by_feature
        return vectors, np.vstack([by_feature, mean])


def _median(values: Floats) -> float:
    return float(np.median(values)) if len(values) else 0.0


def _scaled(table: Sparse, by_column: Floats) -> Sparse:
    return table._replace(values=by_column[table.columns] * table.values)


def _with_empty_row(table: Sparse) -> Sparse:
    return table._replace(starts=np.append(table.starts, table.starts[-1]))
