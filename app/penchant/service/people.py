"""The users who have changed since a model was trained."""

from collections.abc import Iterable, Sequence
from threading import Lock
from typing import NamedTuple, Self

import numpy as np
from cachetools import LRUCache

from penchant.domain.features import Described
from penchant.domain.records import Event
from penchant.scoring.history import History
from penchant.scoring.recommender import Profile
from penchant.service.catalogue import Catalogue
from penchant.store.users import fingerprint

CACHE_BYTES = 128 * 2**20
MAX_MARKS = 500_000


class Person(NamedTuple):
    """A user's profile, as of a position in the store."""

    profile: Profile
    position: int = 0
    unplaced: tuple[str, ...] = ()  # their items that the catalogue lacked; it may gain them
    catalogue_size: int = 0
    size: int = 0  # roughly, in bytes

    @classmethod
    def of(
        cls,
        catalogue: Catalogue,
        number: int,
        ratings: Sequence[Event],
        interactions: Sequence[Event],
        attributes: Described,
        position: int = 0,
    ) -> Self:
        """Fold a whole history into the profile of the trained user with this number, or of a stranger for -1."""
        events, rated = [*ratings, *interactions], len(ratings)
        items = catalogue.find_all([event.item for event in events])
        values = np.array([event.value for event in events])
        history = History(items[:rated], values[:rated], items[rated:], values[rated:], attributes)
        unplaced = tuple(events[row].item for row in np.flatnonzero(items < 0))
        size = 4096 + 32 * len(events) + sum(64 + len(item) for item in unplaced)
        return cls(catalogue.recommender.profile(number, history), position, unplaced, len(catalogue), size)


class People:
    """Who has changed, and a cache of their profiles. Both are bounded, however large an import is."""

    def __init__(self, trained_to: int) -> None:
        self._trained_to = trained_to
        self._marks: dict[int, int] = {}  # the position of each user's last change, by fingerprint
        self._everyone = 0  # when the marks overflow, all users count as changed at this position
        self._cache = LRUCache[str, Person](CACHE_BYTES, lambda person: min(person.size, CACHE_BYTES))
        self._lock = Lock()

    def mark(self, changes: Iterable[tuple[int, int]]) -> None:
        """Note the fingerprints of changed users, each with the position of the change."""
        with self._lock:
            for user, position in changes:
                if position > self._marks.get(user, self._trained_to):
                    self._marks[user] = position
            if len(self._marks) > MAX_MARKS:
                self._everyone = max(self._everyone, max(self._marks.values()))
                self._marks = {}

    def changed_at(self, user: str) -> int:
        """Return the position of the user's last change since training, or 0."""
        marked = self._marks.get(fingerprint(user), 0) if self._marks else 0
        return max(marked, self._everyone)  # read last, as it is set before the marks are dropped

    def recall(self, user: str, position: int) -> Person | None:
        """Return the user as of this position or a later one, if they are cached."""
        with self._lock:
            person = self._cache.get(user)
        return person if person and person.position >= position else None

    def recall_all(self, users: Iterable[str]) -> dict[str, Person]:
        """Return those who are cached, however long ago."""
        with self._lock:
            return {user: self._cache[user] for user in users if user in self._cache}

    def remember(self, user: str, person: Person) -> None:
        with self._lock:
            self._cache[user] = person
