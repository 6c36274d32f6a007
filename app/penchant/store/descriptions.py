"""Descriptions of users and items, to and from their rows."""

import math
import unicodedata
from collections.abc import Sequence
from typing import Any

import orjson
import sqlalchemy as sa

from penchant.domain.errors import InputError
from penchant.domain.records import Description
from penchant.store.database import Database, Query
from penchant.store.keys import check_ids, check_text
from penchant.store.tables import items

DESCRIBING = {"users": ("attributes",), "items": ("attributes", "title", "hidden", "folded_title")}


def select_descriptions(table: sa.Table) -> Query:
    return sa.select(table.c.id, *(table.c[name] for name in DESCRIBING[table.name][:3]))


def select_described(table: sa.Table) -> Query:
    """Leave out those that only events mention."""
    return select_descriptions(table).where(table.c.attributes.is_not(None))


def select_listed(database: Database, table: sa.Table) -> Query:
    return select_descriptions(table).where(database.among(table.c.id))


def from_row(row: Sequence[Any]) -> Description:
    attributes = orjson.loads(row[1] or "{}")
    return Description(row[0], attributes, row[2], bool(row[3])) if len(row) > 2 else Description(row[0], attributes)


def to_columns(description: Description, table: sa.Table) -> tuple[Any, ...]:
    """Return the values of the table's describing columns."""
    attributes, title = orjson.dumps(description.attributes).decode(), description.title
    return (attributes, title, description.hidden, title and fold(title)) if table is items else (attributes,)


def merged(stored: Description | None, update: Description, table: sa.Table) -> Description:
    stored = stored or Description(update.id, {}, None, False if table is items else None)
    both = {**stored.attributes, **update.attributes}
    attributes = {key: value for key, value in both.items() if value is not None}
    if table is not items:
        return Description(update.id, attributes)
    title = stored.title if update.title is None else update.title or None
    return Description(update.id, attributes, title, stored.hidden if update.hidden is None else update.hidden)


def fold(text: str) -> str:
    """Drop case and accents, which the two databases would each treat in their own way."""
    if text.isascii():
        return text.lower()
    return "".join(each for each in unicodedata.normalize("NFKD", text).casefold() if not unicodedata.combining(each))


def check_descriptions(descriptions: Sequence[Description]) -> None:
    check_ids([each.id for each in descriptions])
    check_text("".join(each.title or "" for each in descriptions), "a title")
    for each in descriptions:
        for key, value in each.attributes.items():
            if isinstance(value, float) and not math.isfinite(value):
                raise InputError(f"attribute {key!r} of {each.id!r} must be a finite number")
        try:
            orjson.dumps(dict(each.attributes))
        except orjson.JSONEncodeError as error:
            raise InputError(f"the attributes of {each.id!r} cannot be stored: {error}") from None
