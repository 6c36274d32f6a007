"""Live accuracy: how far incoming ratings were from what each version had predicted."""

import time
from typing import NamedTuple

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
    insert = database.upsert(accuracy).values(
        version=version_number(version),
        hour=int(time.time()) // HOUR * HOUR,
        ratings=count,
        squared_error=squared_error,
    )
    sums = {name: accuracy.c[name] + insert.excluded[name] for name in ("ratings", "squared_error")}
    connection.execute(insert.on_conflict_do_update(index_elements=accuracy.primary_key, set_=sums))


def read_errors(database: Database) -> list[HourlyErrors]:
    rows = database.fetch(accuracy.select().order_by(accuracy.c.hour, accuracy.c.version))
    return [HourlyErrors(version_name(row.version), row.hour, row.ratings, row.squared_error) for row in rows]
