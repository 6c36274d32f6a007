"""Whole tables as arrays, for training and export."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import sqlalchemy as sa

from penchant.domain.arrays import Doubles, Indices
from penchant.domain.dataset import Dataset
from penchant.domain.events import Events, Table
from penchant.domain.records import Description
from penchant.store.database import Database, EventRows, in_batches
from penchant.store.descriptions import from_row, select_described
from penchant.store.keys import next_key
from penchant.store.status import read_status
from penchant.store.tables import NO_TIME, interactions, items, ratings, users


class Snapshot(NamedTuple):
    position: int
    data: Dataset


def take_snapshot(database: Database) -> Snapshot:
    with database.reading() as connection:
        status = read_status(connection)
        user_ids, item_ids = _ids_by_key(connection, users), _ids_by_key(connection, items)
        rated = _table(database, connection, ratings, user_ids, item_ids)
        touched = _table(database, connection, interactions, user_ids, item_ids)
        people, catalogue = _descriptions(connection, users), _descriptions(connection, items)
    return Snapshot(status.position, Dataset.assemble(rated, status.scale, touched, people, catalogue))


def stream_events(database: Database, table: sa.Table) -> Iterator[Table]:
    with database.reading() as connection:
        user_ids, item_ids = _ids_by_key(connection, users), _ids_by_key(connection, items)
        for rows in database.read_events(connection, table):
            yield _named(
                Events(rows["user_key"], rows["item_key"], rows["value"].copy(), _times(rows)), user_ids, item_ids
            )


def _table(
    database: Database, connection: sa.Connection, table: sa.Table, user_ids: list[str], item_ids: list[str]
) -> Table:
    count = connection.execute(sa.select(sa.func.count()).select_from(table)).scalar_one()
    user_keys, item_keys, values, times = np.empty(count, np.int32), np.empty(count, np.int32), np.empty(count), None
    start = 0
    for rows in database.read_events(connection, table):
        span = slice(start, start := start + len(rows))
        user_keys[span], item_keys[span], values[span] = rows["user_key"], rows["item_key"], rows["value"]
        if (some_times := _times(rows)) is not None:
            times = np.full(count, np.nan) if times is None else times
            times[span] = some_times
    return _named(Events(user_keys, item_keys, values, times), user_ids, item_ids)


def _times(rows: EventRows) -> Doubles | None:
    missing = rows["time"] == NO_TIME
    return None if missing.all() else np.where(missing, np.nan, rows["time"])


def _named(events: Events, user_ids: list[str], item_ids: list[str]) -> Table:
    """Renumber events from keys to the ids that they use, and no others."""
    (used_users, by_user), (used_items, by_item) = _used(events.users, user_ids), _used(events.items, item_ids)
    return Table(used_users, used_items, Events(by_user, by_item, events.values, events.times))


def _used(keys: Indices, ids: list[str]) -> tuple[list[str], Indices]:
    used = np.zeros(len(ids), bool)
    used[keys] = True
    return [ids[key] for key in np.flatnonzero(used).tolist()], (np.cumsum(used, dtype=np.int32) - 1)[keys]


def _ids_by_key(connection: sa.Connection, table: sa.Table) -> list[str]:
    ids = [""] * next_key(connection, table)
    for rows in in_batches(connection, sa.select(table.c.key, table.c.id)):
        for key, name in rows:
            ids[key] = name
    return ids


def _descriptions(connection: sa.Connection, table: sa.Table) -> list[Description]:
    return [from_row(row) for rows in in_batches(connection, select_described(table)) for row in rows]
