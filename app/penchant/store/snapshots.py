"""Whole tables as arrays, for training and export."""

from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

import numpy as np
import sqlalchemy as sa

from penchant.domain.dataset import Dataset
from penchant.domain.events import Events, Table
from penchant.domain.records import Description
from penchant.store.database import BATCH, Database, EventRows, in_batches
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
            yield Table(user_ids, item_ids, _events(rows)).trimmed()


def _table(
    database: Database, connection: sa.Connection, table: sa.Table, user_ids: list[str], item_ids: list[str]
) -> Table:
    count = connection.execute(sa.select(sa.func.count()).select_from(table)).scalar_one()
    events = Events.gathered(map(_events, database.read_events(connection, table)), count)
    return Table(user_ids, item_ids, events).trimmed()


def _events(rows: EventRows) -> Events:
    missing = rows["time"] == NO_TIME
    times = None if missing.all() else np.where(missing, np.nan, rows["time"])
    return Events(rows["user_key"], rows["item_key"], rows["value"].copy(), times)


def _ids_by_key(connection: sa.Connection, table: sa.Table) -> list[str]:
    ids = [""] * next_key(connection, table)
    with closing(connection.connection.cursor()) as cursor:  # SQLAlchemy's rows would take twice as long
        cursor.execute(f"SELECT key, id FROM {table.name}")
        while rows := cursor.fetchmany(BATCH):
            for key, name in rows:
                ids[key] = name
    return ids


def _descriptions(connection: sa.Connection, table: sa.Table) -> list[Description]:
    return [from_row(row) for rows in in_batches(connection, select_described(table)) for row in rows]
