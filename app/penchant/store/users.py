"""What is stored of each user, and who has changed."""

from collections.abc import Iterator, Sequence
from hashlib import blake2b
from typing import Any, NamedTuple

import numpy as np
import orjson
import sqlalchemy as sa
from numpy.typing import NDArray

from penchant.domain.records import Attributes, Description, Event
from penchant.store.database import Builder, Database, Query, Row, in_batches
from penchant.store.descriptions import from_row, select_described, select_descriptions
from penchant.store.keys import key_of
from penchant.store.tables import NO_TIME, forgotten, head, interactions, items, ratings, touches, users

LAST_CHARACTER = "\U0010ffff"


def fingerprint(user: str) -> int:
    """Return a 64-bit hash of the id. It is all that stays of a forgotten user."""
    return int.from_bytes(blake2b(user.encode(), digest_size=8).digest(), signed=True)


class History(NamedTuple):
    """A user as of a position. One who is unknown has an empty history."""

    position: int
    ratings: list[Event]
    interactions: list[Event]
    attributes: Attributes
    forgotten: int  # the position at which they were last forgotten, or 0; a model from before must not know them


class ChangedUsers(NamedTuple):
    """A user is stale in whatever was read before the position that goes with their fingerprint."""

    fingerprints: NDArray[np.int64]
    positions: NDArray[np.int64]


def _select_events(table: sa.Table, user_key: sa.ColumnElement[Any]) -> Query:
    named = table.join(items, items.c.key == table.c.item_key)
    return sa.select(items.c.id, table.c.value, table.c.time).select_from(named).where(table.c.user_key == user_key)


def _select_user(_: Database, table: sa.Table) -> Query:
    erased = sa.select(sa.func.max(forgotten.c.position)).where(forgotten.c.fingerprint == sa.bindparam("mark"))
    query = sa.select(head.c.position, erased.scalar_subquery(), table.c.key, table.c.attributes)
    return query.select_from(head.outerjoin(table, table.c.id == sa.bindparam("user")))


def _select_own_events(_: Database, table: sa.Table) -> Query:
    return _select_events(table, sa.bindparam("key"))


_CHANGED = sa.union_all(
    sa.select(users.c.id, users.c.position).where(users.c.position > sa.bindparam("after")),
    sa.select(users.c.id, touches.c.position).where(
        users.c.key == touches.c.user_key, touches.c.position > sa.bindparam("after")
    ),
)
_FORGOTTEN = sa.select(forgotten.c.fingerprint, forgotten.c.position).where(
    forgotten.c.position > sa.bindparam("after")
)


class Users:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, user: str) -> Description | None:
        rows = self._database.fetch(select_descriptions(users).where(users.c.id == user))
        return from_row(rows[0]) if rows else None

    def history(self, user: str) -> History:
        with self._database.reading() as connection:

            def fetch(build: Builder, table: sa.Table, **parameters: object) -> Any:
                return self._database.run(connection, build, table, [parameters]).fetchall()

            [(position, erased, key, attributes)] = fetch(_select_user, users, user=user, mark=fingerprint(user))
            rated, touched = (
                _events(user, fetch(_select_own_events, each, key=key)) for each in (ratings, interactions)
            )
        return History(position, rated, touched, orjson.loads(attributes or "{}"), erased or 0)

    def ratings_page(self, user: str, limit: int, after: str | None = None) -> list[Event]:
        """Return a user's ratings in the order of their items' ids, from the item after this one."""
        query = _select_events(ratings, key_of(users, user)).order_by(items.c.id).limit(limit)
        return _events(user, self._database.fetch(query if after is None else query.where(items.c.id > after)))

    def search(self, prefix: str, limit: int) -> list[str]:
        """Return the first ids that start with the prefix."""
        query = sa.select(users.c.id).where(users.c.id >= prefix, users.c.id <= prefix + LAST_CHARACTER)
        return [name for (name,) in self._database.fetch(query.order_by(users.c.id).limit(limit))]

    def changed(self, after: int) -> Iterator[ChangedUsers]:
        """Yield, in batches, everyone who was changed or forgotten after a position. Some may come again."""
        with self._database.reading() as connection:
            for rows in in_batches(connection, _CHANGED.params(after=after)):
                yield _changed([fingerprint(row[0]) for row in rows], rows)
            for rows in in_batches(connection, _FORGOTTEN.params(after=after)):
                yield _changed([row[0] for row in rows], rows)

    def described(self) -> Iterator[list[Description]]:
        """Yield, in batches, every user who has been described."""
        return ([from_row(row) for row in rows] for rows in self._database.stream(select_described(users)))


def _events(user: str, rows: Sequence[Row]) -> list[Event]:
    return [Event(user, item, value, None if time == NO_TIME else time) for item, value, time in rows]


def _changed(fingerprints: list[int], rows: Sequence[Row]) -> ChangedUsers:
    return ChangedUsers(np.array(fingerprints, np.int64), np.array([row[1] for row in rows], np.int64))
