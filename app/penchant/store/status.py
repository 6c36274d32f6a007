"""The store's one row of state."""

from typing import NamedTuple

import sqlalchemy as sa

from penchant.domain.scale import DEFAULT_SCALE, Scale
from penchant.store.tables import head

_HEAD = str(head.select())  # compiled once: every write and every poll reads it


class Status(NamedTuple):
    identity: str
    position: int  # how many changes the store has ever taken, so a difference of positions counts changes
    scale: Scale
    scale_is_set: bool
    active_version: str | None
    held: bool  # a rollback keeps automatic jobs from activating their versions


def read_status(connection: sa.Connection) -> Status:
    cursor = connection.connection.cursor()
    cursor.execute(_HEAD)
    [(identity, position, low, high, _, active, held)] = cursor.fetchall()
    scale = DEFAULT_SCALE if low is None else Scale(low, high)
    return Status(identity, position, scale, low is not None, version_name(active) if active else None, bool(held))


def version_name(number: int) -> str:
    return f"v{number}"


def version_number(name: str) -> int:
    """Return the number in a name such as v12, or 0, which no version has."""
    digits = name[1:10]
    number = int(digits) if digits.isdecimal() else 0
    return number if name == version_name(number) else 0
