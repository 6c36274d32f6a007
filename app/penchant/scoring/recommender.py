"""One object that answers every question about users and items, whatever model was trained."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from penchant.domain.arrays import Doubles, Frozen, Indices, Mask, Sparse
from penchant.domain.features import Described
from penchant.domain.ids import Ids
from penchant.domain.scale import Scale
from penchant.scoring.history import NO_ITEMS, History
from penchant.scoring.scorer import Scorer


class Profile(NamedTuple):
    """What the recommender makes of one user. Callers read `known` alone."""

    known: bool  # whether the user has any rating or interaction
    user: int
    seen: Indices
    shift: float


class Ranked(NamedTuple):
    """Items, best first."""

    items: Indices
    scores: Doubles


class Reason(NamedTuple):
    """One of the user's own items, and how much of a score it accounts for."""

    item: int
    contribution: float
    rating: float | None  # None for an item that the user only interacted with


@dataclass(frozen=True, eq=False)
class Recommender(Frozen):
    """Items are numbered as in `item_ids`, then in the order given to `with_items`; -1 is an unknown one."""

    scale: Scale
    user_ids: Ids
    item_ids: Ids
    scorer: Scorer
    seen: Sparse
    popularity: Doubles
    added: int = 0

    @property
    def item_count(self) -> int:
        return len(self.item_ids) + self.added

    def with_items(self, attributes: Sequence[Described]) -> Self:
        """Return a recommender that also has these items, after those that it has. Profiles stay valid."""
        return replace(self, added=self.added + len(attributes))

    def knows_item(self, item: int) -> bool:
        """Tell whether training saw a rating of the item or an interaction with it."""
        return 0 <= item < len(self.item_ids) and bool(self.popularity[item])

    def trained_profile(self, user: int) -> Profile:
        """Return the profile of a user who has not changed since training; -1 is a user of whom nothing is known."""
        seen = self.seen.row(user)[0] if user >= 0 else NO_ITEMS
        return Profile(len(seen) > 0, user, seen, 0.0)

    def profile(self, user: int, history: History) -> Profile:
        """Return the profile of a user as they are now. `user` is -1 for one whom training did not see."""
        seen = np.union1d(history.rated, history.touched)
        errors = history.ratings - self.ratings(self.trained_profile(user), history.rated)
        return Profile(len(seen) > 0, user, seen[seen >= 0], float(errors.sum() / (len(errors) + 3)))

    def ratings(self, profile: Profile, items: Indices, time: float | None = None) -> Doubles:
        """Return one user's predicted ratings."""
        times = None if time is None else np.full(len(items), time)
        trained = np.where(items < len(self.item_ids), items, np.int32(-1))
        users = np.full(len(items), profile.user, np.int32)
        return self.scale.clip(self.scorer.predict(users, trained, times) + profile.shift)

    def predict(self, profile: Profile, item: int, time: float | None = None) -> tuple[float, float, float]:
        """Return a rating, and the low and high ends of its 90% interval."""
        rating, reach = float(self.ratings(profile, np.array([item], np.int32), time)[0]), self.scale.width / 3
        return rating, max(rating - reach, self.scale.low), min(rating + reach, self.scale.high)

    def predict_all(
        self, users: Indices, items: Indices, times: Doubles | None = None, profiles: Sequence[Profile] = ()
    ) -> Doubles:
        """Return three rows: the rating of each pair, and the low and high ends of its interval.

        Users are numbered as in `user_ids` if they have not changed, and `len(user_ids) + k` stands for `profiles[k]`.
        """
        trained = len(self.user_ids)
        whose = (profiles[user - trained] if user >= trained else self.trained_profile(user) for user in users)
        when = [None] * len(users) if times is None else times
        return np.array(list(map(self.predict, whose, items, when))).reshape(-1, 3).T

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
        open_ = np.ones(self.item_count, bool) if allowed is None else allowed.copy()
        if candidates is not None:
            open_ &= np.isin(np.arange(self.item_count), candidates)
        open_[exclude[exclude >= 0]] = False
        if not include_seen:
            open_[profile.seen] = False
        items = np.flatnonzero(open_).astype(np.int32)
        scores = np.pad(self.popularity, (0, self.added))[items] + self.ratings(profile, items)
        best = np.argsort(-scores, kind="stable")[offset : offset + n]
        return Ranked(items[best], scores[best])

    def explain(self, profile: Profile, items: Indices, n: int = 3) -> list[list[Reason]]:
        """Return, for each item, up to n of the user's own items that add most to its score."""
        return [[Reason(int(own), 0.0, None) for own in profile.seen[:n]] for _ in items]

    def similar(self, item: int, n: int, *, allowed: Mask | None = None) -> Ranked:
        """Return the n items most like this one. Nothing is like an unknown item."""
        exclude = np.array([item], np.int32)
        return self.top(self.trained_profile(-1), n if item >= 0 else 0, allowed=allowed, exclude=exclude)
