"""Noting that users have changed.

Setting each one's position would write two scattered pages a user, which is most of the cost of a small commit. So a
write appends to `touches`, and now and then those move into the users' rows together.
"""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from penchant.store.database import Database
from penchant.store.tables import touches, users

SETTLED_EVERY = 5_000  # changes
MANY_USERS = 100  # a write that touches more settles them at once, which bounds the table


def touch(database: Database, connection: sa.Connection, keys: Sequence[int], stamp: int) -> None:
    database.run(connection, _append, touches, [database.listed(keys) | {"stamp": stamp}])
    if len(keys) > MANY_USERS:
        _settle(connection)


def settle_when_due(connection: sa.Connection, start: int, end: int) -> None:
    """Call this in each transaction, which takes the store from one position to another."""
    if end // SETTLED_EVERY > start // SETTLED_EVERY:
        _settle(connection)


def _settle(connection: sa.Connection) -> None:
    last = sa.select(touches.c.user_key, sa.func.max(touches.c.position).label("at")).group_by("user_key").subquery()
    behind = users.update().where(users.c.key == last.c.user_key, users.c.position < last.c.at)
    connection.execute(behind.values(position=last.c.at))
    connection.execute(touches.delete())


def _append(database: Database, table: sa.Table) -> Any:
    rows = sa.select(sa.bindparam("stamp", type_=sa.BigInteger), users.c.key).where(database.among(users.c.key))
    return database.upsert(table).from_select(table.columns, rows).on_conflict_do_nothing()
