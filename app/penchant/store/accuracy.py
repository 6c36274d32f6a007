"""Live accuracy: how far incoming ratings were from what each version had predicted."""

import time
from typing import Any, NamedTuple

import sqlalchemy as sa

from penchant.store.database import Database
from penchant.store.status import version_name, version_number
from penchant.store.tables import accuracy

HOUR = 3600


class HourlyErrors(NamedTuple):
    version: str
    hour: int  # its start, in Unix seconds
    ratings: int
    squared_error: float


def add_errors(database: Database, connection: sa.Connection, version: str, count: int, squared_error: float) -> None:
    hour = int(time.time()) // HOUR * HOUR
    row = {
        "version": version_number(version),
        "hour": hour,
        "ratings": int(count),
        "squared_error": float(squared_error),
    }
    database.run(connection, _add_to_sums, accuracy, [row])


def _add_to_sums(database: Database, table: sa.Table) -> Any:
    insert = database.upsert(table)
    sums = {name: table.c[name] + insert.excluded[name] for name in ("ratings", "squared_error")}
    return insert.on_conflict_do_update(index_elements=table.primary_key, set_=sums)


def read_errors(database: Database) -> list[HourlyErrors]:
    rows = database.fetch(accuracy.select().order_by(accuracy.c.hour, accuracy.c.version))
    return [HourlyErrors(version_name(row.version), row.hour, row.ratings, row.squared_error) for row in rows]
