"""The rules that every write of ratings and interactions follows."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import sqlalchemy as sa

from penchant.domain.errors import InputError
from penchant.domain.records import Event
from penchant.domain.scale import MAX_MAGNITUDE, Scale
from penchant.store.database import Database
from penchant.store.keys import check_ids
from penchant.store.tables import NO_TIME, ratings

Columns = sa.ColumnCollection[str, Any]


def replaces(new: Columns, stored: Columns) -> sa.ColumnElement[bool]:
    """Whether an event changes the stored one with its key: it differs, and is not the earlier of two with times."""
    in_order = (new.time >= stored.time) | (new.time == NO_TIME)
    return sa.and_(in_order, (new.value != stored.value) | (new.time != stored.time))


def upsert_event(database: Database, table: sa.Table) -> Any:
    insert = database.upsert(table)
    new = insert.excluded
    return insert.on_conflict_do_update(
        index_elements=table.primary_key, set_={"time": new.time, "value": new.value}, where=replaces(new, table.c)
    )


def check_numbers(table: sa.Table, values: Iterable[float], times: Iterable[float], scale: Scale) -> None:
    for value in values:
        if table is ratings and not scale.low <= value <= scale.high:
            raise InputError(f"rating {value:g} is not on the store's scale of {scale}")
        if table is not ratings and not 0 <= value <= MAX_MAGNITUDE:
            raise InputError(f"weight {value:g} is not between 0 and {MAX_MAGNITUDE:g}")
    if any(map(math.isinf, times)):
        raise InputError("a time must be finite")


def check_events(table: sa.Table, events: Sequence[Event], scale: Scale) -> None:
    check_ids([name for event in events for name in (event.user, event.item)])
    check_numbers(table, [event.value for event in events], [event.time or 0 for event in events], scale)


def check_scale_holds_stored(connection: sa.Connection, scale: Scale) -> None:
    low, high = connection.execute(sa.select(sa.func.min(ratings.c.value), sa.func.max(ratings.c.value))).one()
    if low is not None and not scale.low <= low <= high <= scale.high:
        raise InputError(f"a scale of {scale} would exclude stored ratings, which run from {low:g} to {high:g}")
