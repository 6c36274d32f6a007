"""One object that answers every question about users and items, whatever model was trained."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from penchant.domain.arrays import Doubles, Floats, Frozen, Indices, Mask
from penchant.domain.features import Described, Features
from penchant.domain.ids import Ids
from penchant.domain.scale import Scale
from penchant.scoring.asymmetric import AsymmetricScorer
from penchant.scoring.explanation import Reason, reasons
from penchant.scoring.factors import FactorScorer
from penchant.scoring.history import NO_ITEMS, UNRATED, History, differences, merge
from penchant.scoring.intervals import Intervals
from penchant.scoring.ranker import Ranker
from penchant.scoring.scorer import Scorer
from penchant.scoring.selection import CLOSED, LANES, add_rows, largest, select
from penchant.scoring.similarity import similarities
from penchant.scoring.tables import People, Shelf, Shelves, set_sum, sets
from penchant.scoring.tastes import FACTORS, Tastes

MOST_PARTS = 2_000_000  # of scores that are worked out at once, as a user may have any number of items
_EVERYTHING: Mask = np.empty(0, bool)


class Profile(NamedTuple):
    """What the recommender makes of one user. Callers read `known` alone."""

    known: bool  # whether the user has any rating or interaction
    people: People
    row: int
    scorer: Scorer
    user: int  # the scorer's number for the user
    step: Floats | None  # the change in taste that the scorer does not know of


class Ranked(NamedTuple):
    """Items, best first."""

    items: Indices
    scores: Floats


_NOTHING = Ranked(NO_ITEMS, np.empty(0, np.float32))


@dataclass(frozen=True, eq=False)
class Recommender(Frozen):
    """Items are numbered as in `item_ids`, then in the order given to `with_items`; -1 is an unknown one."""

    scale: Scale
    user_ids: Ids
    item_ids: Ids
    user_features: Features
    item_features: Features
    scorer: Scorer
    ranker: Ranker
    tastes: Tastes
    intervals: Intervals
    people: People  # with a last row for the unknown user
    shelves: Shelves

    @cached_property
    def item_count(self) -> int:
        return self._trained_count + len(self.shelves.added)

    @property
    def popularity(self) -> Indices:
        """How many users had rated or interacted with each item of training."""
        return self.shelves.trained.counts

    @property
    def item_factors(self) -> Floats:
        """The taste factors of the items of training, without their biases."""
        return self.shelves.trained.tastes[:, :FACTORS]

    def with_items(self, attributes: Sequence[Described], numbers: Sequence[int] | None = None) -> Self:
        """Return a recommender that also has these items, after those that it has. Profiles stay valid.

        Each is taken for a typical item with its attributes. `numbers` may name items that were added before, to
        describe them anew, among the next free numbers in order.
        """
        features = [self.item_features.encode(each) for each in attributes]
        vectors, tastes = np.empty((2, len(features), LANES), np.float32)
        for row, own in enumerate(features):
            vectors[row] = self.ranker.by_feature[-1] + set_sum(self.ranker.by_feature, own)
            tastes[row] = self.tastes.unknown_item + set_sum(self.tastes.by_item_feature, own)
        priors, gains = (np.full(len(features), term, np.float32) for term in self.ranker.new_item)
        shelf = Shelf(np.zeros(len(features), np.int32), sets(features), vectors, tastes, priors, gains)
        given = range(self.item_count, self.item_count + len(shelf)) if numbers is None else numbers
        added = self.shelves.added.updated(np.array(given, np.int32) - self._trained_count, shelf)
        return replace(self, shelves=replace(self.shelves, added=added))

    def knows_item(self, item: int) -> bool:
        """Tell whether training saw a rating of the item or an interaction with it."""
        return bool(0 <= item < self._trained_count and self.shelves.trained.counts.item(item))

    def trained_profile(self, user: int) -> Profile:
        """Return the profile of a user who has not changed since training; -1 is a user of whom nothing is known."""
        starts = self.people.picked.starts
        row = int(user) if user >= 0 else len(starts) - 2
        return Profile(starts.item(row + 1) > starts.item(row), self.people, row, self.scorer, user, None)

    def profile(self, user: int, history: History) -> Profile:
        """Return the profile of a user as they are now. `user` is -1 for one whom training did not see."""
        picks = merge(history.rated, history.ratings, history.touched, history.weights, self.ranker.usual_weight)
        known = picks.keys >= 0
        items, strengths, ratings = picks.keys[known], picks.strengths[known], picks.ratings[known]
        features = self.user_features.encode(history.attributes)
        start, step = self._fold_in(self.trained_profile(user), items, ratings, features)
        regards = self.ranker.regard.shares(ratings)
        vector = self.ranker.vector_parts(self.shelves.vectors(items), strengths, regards).sum(axis=0)
        people = People(
            sets([items])._replace(values=strengths * self.ranker.warmth(ratings, regards, self.scale.liked)),
            ratings,
            sets([features]),
            vector[None].astype(np.float32),
            self.people.tastes[start.row][None] + step,
            np.zeros(1, np.float32),
        )
        profile = Profile(len(items) > 0, people, 0, self.scorer, start.user, step if step.any() else None)
        if isinstance(self.scorer, AsymmetricScorer) and (step.any() or start.user != user):
            by_formula = FactorScorer(self.scorer.mean, self.scorer.user_row(history)[None], self.scorer.items)
            profile = profile._replace(scorer=by_formula, user=0, step=None)
        rated = ratings != UNRATED
        errors = self.ratings(profile, items[rated]) - ratings[rated]
        spreads = self.intervals.user_spreads(np.array([errors @ errors]), np.array([len(errors)]))
        return profile._replace(people=replace(people, spreads=spreads))

    def ratings(self, profile: Profile, items: Indices, time: float | None = None) -> Doubles:
        """Return one user's predicted ratings."""
        times = None if time is None else np.full(len(items), time, float)
        return self.scale.clip(self._unclipped(profile, items, times))

    def predict(self, profile: Profile, item: int, time: float | None = None) -> tuple[float, float, float]:
        """Return a rating, and the low and high ends of its 90% interval."""
        items, times = np.array([item], np.int32), None if time is None else np.array([time], float)
        low, high = float(self.scale.low), float(self.scale.high)
        rating = min(max(self._unclipped(profile, items, times).item(), low), high)
        item_spread = self.intervals.item_spreads.item(min(item, self._trained_count))
        reach = self.intervals.reach(profile.people.spreads.item(profile.row) + item_spread, rating)
        return rating, max(rating - reach, low), min(rating + reach, high)

    def pair_ratings(
        self, users: Indices, items: Indices, times: Doubles | None = None, profiles: Sequence[Profile] = ()
    ) -> Doubles:
        """Return the rating of each pair.

        Users are numbered as in `user_ids` if they have not changed, and `len(user_ids) + k` stands for `profiles[k]`.
        """
        unchanged = np.where(users < len(self.user_ids), users, np.int32(-1)) if profiles else users
        ratings = self.scorer.predict(unchanged, self._as_trained(items), times)
        if (added := items >= self._trained_count).any():
            ratings[added] += self._by_features(self.people.tastes[unchanged[added]], items[added])
        if profiles:
            order = np.argsort(users)
            bounds = np.searchsorted(users, len(self.user_ids) + np.arange(len(profiles) + 1), sorter=order)
            for profile, (start, stop) in zip(profiles, pairwise(bounds), strict=True):
                rows = order[start:stop]
                ratings[rows] = self._unclipped(profile, items[rows], None if times is None else times[rows])
        return self.scale.clip(ratings)

    def predict_all(
        self, users: Indices, items: Indices, times: Doubles | None = None, profiles: Sequence[Profile] = ()
    ) -> Doubles:
        """Return three rows: `pair_ratings`, and the low and high ends of their intervals."""
        ratings, changed = self.pair_ratings(users, items, times, profiles), users >= len(self.user_ids)
        spreads = self.people.spreads[np.where(changed, -1, users)].astype(float)
        spreads[changed] = np.array([p.people.spreads[p.row] for p in profiles])[users[changed] - len(self.user_ids)]
        reach = self.intervals.reach(spreads + self.intervals.item_spreads[self._as_trained(items)], ratings)
        return self.scale.clip(np.stack([ratings, ratings - reach, ratings + reach]))

    def top(
        self,
        profile: Profile,
        n: int,
        *,
        offset: int = 0,
        allowed: Mask | None = None,
        exclude: Indices = NO_ITEMS,
        include_seen: bool = False,
        candidates: Indices | None = None,
    ) -> Ranked:
        """Return places `offset` to `offset + n` of the user's list. `allowed` has an entry for every item."""
        people, row, length = profile.people, profile.row, min(offset + n, self.item_count)
        if length <= offset:
            return _NOTHING
        links, (picked, weights) = np.zeros(self.item_count, np.float32), people.picked.row(row)
        if len(picked):
            self.ranker.add_links(picked, weights, links)
        else:
            add_rows(self.ranker.favourites, *people.features.row(row), links)
        if len(exclude):
            links[exclude[exclude >= 0]] = CLOSED
        items, scores = np.empty(length, np.int32), np.empty(length, np.float32)
        found = select(
            (self.shelves.trained.for_selection, self.shelves.added.for_selection),
            self.ranker.likings,
            people.vectors,
            people.tastes,
            row,
            links,
            picked[:0] if include_seen else picked,
            self._open(allowed, candidates),
            items,
            scores,
        )
        return Ranked(items[offset:found], scores[offset:found])

    def explain(self, profile: Profile, items: Indices, n: int = 3) -> list[list[Reason]]:
        """Return, for each of these distinct items, up to n of the user's own items that add most to its score."""
        people, row = profile.people, profile.row
        pieces = np.array_split(items, 1 + len(items) * len(people.ratings_of(row)) // MOST_PARTS)
        explain = partial(reasons, self.ranker, self.tastes, self.shelves, self.scale, people, row)
        return [found for piece in pieces for found in explain(piece, n)]

    def similar(self, item: int, n: int, *, allowed: Mask | None = None) -> Ranked:
        """Return the n items most like this one. Nothing is like an item of which nothing is known."""
        scores = similarities(self.ranker, self.shelves, item) if item >= 0 and n > 0 else None
        if scores is None:
            return _NOTHING
        others = np.arange(self.item_count) if allowed is None else np.flatnonzero(allowed)
        best = largest(scores, others[others != item], n)
        return Ranked(best.astype(np.int32), scores[best])

    @cached_property
    def _trained_count(self) -> int:
        return len(self.item_ids)

    def _as_trained(self, items: Indices) -> Indices:
        return np.where(items < self._trained_count, items, np.int32(-1))

    def _open(self, allowed: Mask | None, candidates: Indices | None) -> Mask:
        """Return a mask of our own, so that the kernel meets one kind of array, of the length that it trusts."""
        if allowed is not None and len(allowed) != self.item_count:
            raise ValueError(f"`allowed` has {len(allowed)} entries for {self.item_count} items")
        if candidates is None:
            return _EVERYTHING if allowed is None else allowed.copy()
        chosen = np.zeros(self.item_count, bool)
        chosen[candidates[candidates >= 0]] = True
        return chosen if allowed is None else chosen & allowed

    def _unclipped(self, profile: Profile, items: Indices, times: Doubles | None = None) -> Doubles:
        users = np.array([profile.user], np.int32).repeat(len(items))
        if self.item_count == self._trained_count or max(items.tolist(), default=0) < self._trained_count:
            ratings = profile.scorer.predict(users, items, times)
        else:
            ratings, added = profile.scorer.predict(users, self._as_trained(items), times), items >= self._trained_count
            ratings[added] += self._by_features(profile.people.tastes[profile.row], items[added])
        if profile.step is None:
            return ratings
        tastes, trained = self.tastes.unknown_item[None].repeat(len(items), axis=0), self._as_trained(items) >= 0
        tastes[trained] = self.shelves.trained.tastes[items[trained]]
        ratings += self.tastes.unit * np.einsum("ik,k->i", tastes, profile.step).astype(float)
        return ratings

    def _by_features(self, tastes: Floats, added: Indices) -> Doubles:
        """Return how far their attributes put added items from an unknown one, for users with these tastes."""
        gaps = self.shelves.tastes(added) - self.tastes.unknown_item
        return np.asarray(self.tastes.unit * (gaps * tastes).sum(axis=1, dtype=float))

    def _fold_in(self, start: Profile, items: Indices, ratings: Floats, features: Indices) -> tuple[Profile, Floats]:
        """Return the trained profile that a user's ratings now build on, and the step in taste from it."""
        old_items, old_ratings = self.people.picked.row(start.row)[0], self.people.ratings_of(start.row)
        came, went = differences(items, ratings, old_items, old_ratings)
        if 2 * went.sum() > (old_ratings != UNRATED).sum():  # too little is left of what the scorer learnt
            return self._fold_in(self.trained_profile(-1), items, ratings, features)
        changed = np.concatenate([items[came], old_items[went]])
        errors = np.concatenate([ratings[came], old_ratings[went]]) - self._unclipped(start, changed)
        before = self.tastes.expected(old_items, self.people.features.row(start.row)[0])
        drift = self.tastes.expected(items, features) - before
        kept, tastes = (ratings != UNRATED) & ~came, self.shelves.tastes
        step = self.tastes.step(tastes(items[kept]), tastes(items[came]), tastes(old_items[went]), errors, drift)
        return start, step.astype(np.float32)
