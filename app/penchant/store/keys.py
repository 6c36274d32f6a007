"""The integer keys that stand for users' and items' ids in the event tables."""

from collections.abc import Collection, Iterator, Sequence
from functools import cache
from typing import Any

import sqlalchemy as sa

from penchant.domain.errors import InputError
from penchant.domain.ids import MAX_ID_LENGTH
from penchant.store.database import Query, Row, slices


def check_ids(ids: Collection[str]) -> None:
    if ids and not 0 < min(map(len, ids)) <= max(map(len, ids)) <= MAX_ID_LENGTH:
        raise InputError(f"an id must have 1 to {MAX_ID_LENGTH} characters")
    check_text("".join(ids), "an id")


def check_text(text: str, what: str) -> None:
    """Refuse on both databases what either cannot hold."""
    if "\0" in text:
        raise InputError(f"{what} cannot hold a NUL character")
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InputError(f"{what} must be valid Unicode") from None


def rows_by_id(connection: sa.Connection, table: sa.Table, ids: Sequence[str], *columns: str) -> Iterator[Row]:
    """Yield the id and these columns of each of the ids that the table has."""
    for span in slices(len(ids)):
        yield from connection.execute(_lookup(table, columns), {"ids": ids[span]}).all()


def find_keys(connection: sa.Connection, table: sa.Table, ids: Sequence[str]) -> dict[str, int]:
    return {row[0]: row[1] for row in rows_by_id(connection, table, ids, "key")}


def next_key(connection: sa.Connection, table: sa.Table) -> int:
    return (connection.scalar(sa.select(sa.func.max(table.c.key))) or 0) + 1


def key_of(table: sa.Table, name: str | sa.BindParameter[str]) -> sa.ScalarSelect[Any]:
    return sa.select(table.c.key).where(table.c.id == name).scalar_subquery()


@cache
def _lookup(table: sa.Table, columns: tuple[str, ...]) -> Query:
    wanted: sa.BindParameter[str] = sa.bindparam("ids", expanding=True)
    return sa.select(table.c.id, *(table.c[name] for name in columns)).where(table.c.id.in_(wanted))
