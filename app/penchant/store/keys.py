"""The integer keys that stand for users' and items' ids in the event tables."""

from collections.abc import Collection, Sequence
from typing import Any

import sqlalchemy as sa

from penchant.domain.errors import InputError
from penchant.domain.ids import MAX_ID_LENGTH
from penchant.store.database import Database, Query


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


def find_keys(database: Database, connection: sa.Connection, table: sa.Table, ids: Sequence[str]) -> dict[str, int]:
    return dict(database.run(connection, _select_keys, table, [database.listed(ids)]).fetchall())


def next_key(connection: sa.Connection, table: sa.Table) -> int:
    return (connection.exec_driver_sql(f"SELECT max(key) FROM {table.name}").scalar() or 0) + 1


def key_of(table: sa.Table, name: str | sa.BindParameter[str]) -> sa.ScalarSelect[Any]:
    return sa.select(table.c.key).where(table.c.id == name).scalar_subquery()


def _select_keys(database: Database, table: sa.Table) -> Query:
    return sa.select(table.c.id, table.c.key).where(database.among(table.c.id))
