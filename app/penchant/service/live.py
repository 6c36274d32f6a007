"""One version, kept up to date with the store."""

from collections.abc import Iterable, Sequence
from itertools import chain
from threading import Lock

import numpy as np

from penchant.domain.arrays import Indices
from penchant.domain.errors import UnavailableError
from penchant.domain.scale import Scale
from penchant.domain.versions import Version
from penchant.scoring.recommender import Profile, Recommender
from penchant.service.catalogue import Catalogue
from penchant.service.people import People, Person
from penchant.store import Store
from penchant.store.users import fingerprint


class StoreRewoundError(UnavailableError):
    """What a `Live` knows of the store is void."""


class Live:
    """A request takes one `Live`, so it never mixes two versions.

    It must take its people before it takes `catalogue`, which then has every item that their profiles hold.
    """

    def __init__(self, store: Store, identity: str, version: Version, recommender: Recommender) -> None:
        self.version, self.name = version, version.version
        self.catalogue = Catalogue.of(recommender)
        self.scale: Scale = recommender.scale  # the store's, once caught up
        self._store, self._identity, self._trained = store, identity, recommender
        self._people = People(version.position)
        self._users_to, self._items_to = version.position, 0
        self._catching_up = Lock()

    def catch_up(self) -> None:
        """Learn who and what has changed in the store."""
        with self._catching_up:
            status = self._store.status()
            if status.position < self._users_to or status.identity != self._identity:
                raise StoreRewoundError("the store has been replaced, or put back to an earlier state")
            self.scale = status.scale
            if status.position > self._users_to:
                for fingerprints, positions in self._store.users.changed(self._users_to):
                    self._people.mark(zip(fingerprints.tolist(), positions.tolist(), strict=True))
                self._users_to = status.position
            if status.position > self._items_to:
                batches = self._store.items.described(self._items_to)
                if first := next(batches, None):
                    self.catalogue = self.catalogue.updated(chain([first], batches))
                self._items_to = status.position

    def note_changed(self, users: Iterable[str], start: int, end: int) -> None:
        """Learn of this process's own write, which took the store from one position to another."""
        self._people.mark((fingerprint(user), end) for user in users)
        if self._catching_up.acquire(blocking=False):
            if self._users_to == start:  # nobody else has written, so there is no need to ask who changed
                self._users_to = end
            self._catching_up.release()

    def peek(self, user: str) -> Person | None:
        """Return the user as they are now, unless that needs the store. This never blocks."""
        if changed := self._people.changed_at(user):
            return self._people.recall(user, changed)
        return Person(self._trained.trained_profile(self._trained.user_ids.find(user)))

    def person(self, user: str) -> Person:
        """Return the user as they are now."""
        return self.peek(user) or self._rebuild(user)

    def number_users(self, users: Sequence[str], *, from_memory: bool = False) -> tuple[Indices, list[Profile]]:
        """Return the users' numbers and profiles, as `Recommender.predict_all` takes them.

        With `from_memory` the store is not asked, and a changed user is as this process last answered for them.
        """
        numbers = self._trained.user_ids.find_all(users)
        people = self._people.recall_all(users) if from_memory else self._changed_among(users)
        if people:
            places = {user: place for place, user in enumerate(people, len(self._trained.user_ids))}
            numbers = np.fromiter(map(places.get, users, numbers.tolist()), np.int32)
        return numbers, [person.profile for person in people.values()]

    def _changed_among(self, users: Sequence[str]) -> dict[str, Person]:
        return {user: self.person(user) for user in users if self._people.changed_at(user)}

    def _rebuild(self, user: str) -> Person:
        stored = self._store.users.history(user)
        number = -1 if stored.forgotten > self.version.position else self._trained.user_ids.find(user)
        person = Person.of(
            self.catalogue, number, stored.ratings, stored.interactions, stored.attributes, stored.position
        )
        self._people.remember(user, person)
        return person
