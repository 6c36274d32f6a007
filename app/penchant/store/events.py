"""The rules that every write of ratings and interactions follows."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import sqlalchemy as sa

from penchant.domain.arrays import Doubles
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


@lru_cache(maxsize=8)
def upsert_event(database: Database, table: sa.Table) -> Any:
    insert = database.upsert(table)
    new = insert.excluded
    return insert.on_conflict_do_update(
        index_elements=table.primary_key, set_={"time": new.time, "value": new.value}, where=replaces(new, table.c)
    ).execution_options(preserve_rowcount=True)


def check_numbers(table: sa.Table, values: Doubles, times: Doubles | None, scale: Scale) -> None:
    if table is ratings:
        if not (held := scale.holds(values)).all():
            raise InputError(f"rating {values[~held][0]:g} is not on the store's scale of {scale}")
    elif not (held := (values >= 0) & (values <= MAX_MAGNITUDE)).all():
        raise InputError(f"weight {values[~held][0]:g} is not between 0 and {MAX_MAGNITUDE:g}")
    if times is not None and np.isinf(times).any():
        raise InputError("a time must be finite")


def check_events(table: sa.Table, events: Sequence[Event], scale: Scale) -> None:
    check_ids([name for event in events for name in (event.user, event.item)])
    values, times = np.array([event[2:] for event in events], np.float64).reshape(-1, 2).T
    check_numbers(table, values, times, scale)


def check_scale_holds_stored(connection: sa.Connection, scale: Scale) -> None:
    low, high = connection.execute(sa.select(sa.func.min(ratings.c.value), sa.func.max(ratings.c.value))).one()
    if low is not None and not scale.low <= low <= high <= scale.high:
        raise InputError(f"a scale of {scale} would exclude stored ratings, which run from {low:g} to {high:g}")
