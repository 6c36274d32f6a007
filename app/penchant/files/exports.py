"""The store's data as files that import back identical, and everyone's recommendations."""

import json
import pickle
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import pyarrow as pa

from penchant.domain.events import Events, Table
from penchant.domain.records import AttributeValue, Description
from penchant.files.attributes import DATABASE_NULL, TRUTHS, read_list, reads_as_list, reads_as_number
from penchant.files.descriptions import KINDS, Side
from penchant.files.names import Kind, is_flag, is_unnamed
from penchant.files.numbers import NO_VALUE
from penchant.files.writing import BLOCK_ROWS, NUMBER, TEXT, is_parquet, named_pairs, write_table

MAX_ATTRIBUTE_COLUMNS = 256


def write_events(path: Path, value: str, tables: Iterable[Table]) -> int:
    """Write ratings or interactions, with their values in the column of this name. Return how many."""
    blocks = (
        [*named_pairs(table), table.events.values, pa.nulls(len(table.events), NUMBER) if times is None else times]
        for table in tables
        for times in [table.events.times]
    )
    return write_table(path, {"user": TEXT, "item": TEXT, value: NUMBER, "time": NUMBER}, blocks)


def write_numbered_ratings(path: Path, pieces: Iterable[Events]) -> int:
    """Write whole ratings and seconds, with users and items named by their number from 1. Return how many."""
    columns = {"user": pa.int64(), "item": pa.int64(), "rating": pa.int8(), "time": pa.int64()}
    return write_table(path, columns, ([each.users + 1, each.items + 1, each.values, each.times] for each in pieces))


def write_recommendations(path: Path, lists: Iterable[Mapping[str, Any]]) -> int:
    """Write lists that have the form of the API's answers. Return the number of rows."""
    rows = (
        (each["user"], rank, entry["item"], entry["score"])
        for each in lists
        for rank, entry in enumerate(each["items"], 1)
    )
    blocks = (list(zip(*block, strict=True)) for block in iter(lambda: list(islice(rows, BLOCK_ROWS)), []))
    return write_table(path, {"user": TEXT, "rank": pa.int32(), "item": TEXT, "score": NUMBER}, blocks)


def write_descriptions(path: Path, side: Side, batches: Iterable[list[Description]]) -> int:
    """Write items or users. Return how many."""
    plan, count = _Plan(KINDS[side], is_parquet(path)), 0
    with TemporaryFile() as spool:  # the header depends on the last row
        for batch in batches:
            plan.learn(batch)
            pickle.dump(batch, spool)
            count += 1
        plan.settle()
        spool.seek(0)
        return write_table(path, plan.header(), (plan.cells(pickle.load(spool)) for _ in range(count)))


@dataclass
class _Column:
    holds: type
    evident: bool = False  # some cell shows a reader which type that is


class _Plan:
    """Gives each attribute a column. A value that would not read back the same goes in `attributes`, as JSON."""

    def __init__(self, kind: Kind, typed: bool) -> None:
        self._kind, self._typed = kind, typed
        self._columns: dict[str, _Column] = {}
        self._has_json = False

    def learn(self, batch: list[Description]) -> None:
        for name, value in (entry for each in batch for entry in each.attributes.items()):
            if name not in self._columns and len(self._columns) < MAX_ATTRIBUTE_COLUMNS and self._can_head(name):
                self._columns[name] = _Column(type(value))
            if self._fits(name, value):
                self._columns[name].evident = self._columns[name].evident or _shows_type(value)
            else:
                self._has_json = True

    def settle(self) -> None:
        # Text that is all digits would come back as numbers.
        unsure = [name for name, column in self._columns.items() if column.holds is str and not column.evident]
        for name in unsure:
            del self._columns[name]
        self._has_json = self._has_json or bool(unsure) or len(self.header()) == 1  # one column shows no delimiter

    def header(self) -> dict[str, Any]:
        types: dict[type, Any] = {str: TEXT, list: pa.list_(TEXT) if self._typed else TEXT}
        return {
            self._kind.required[0]: TEXT,
            **({"title": TEXT, "hidden": pa.bool_()} if "title" in self._kind.roles else {}),
            **{name: types.get(column.holds, NUMBER) for name, column in self._columns.items()},
            **({"attributes": TEXT} if self._has_json else {}),
        }

    def cells(self, batch: list[Description]) -> list[Any]:
        return list(zip(*(tuple(self._row(each)) for each in batch), strict=True))

    def _row(self, description: Description) -> Iterator[Any]:
        yield description.id
        if "title" in self._kind.roles:
            yield from (description.title, description.hidden)
        rest = dict(description.attributes)
        for name, column in self._columns.items():
            value = rest.pop(name) if self._fits(name, rest.get(name)) else None
            yield _list_text(value, column) if isinstance(value, list) and not self._typed else value
        if self._has_json:
            yield json.dumps(rest, ensure_ascii=False) if rest else None

    def _can_head(self, name: str) -> bool:
        return _survives(name) and not (self._kind.role_of(name) or is_flag(name) or is_unnamed(name))

    def _fits(self, name: str, value: AttributeValue | None) -> bool:
        if name not in self._columns or value is None or not isinstance(value, self._columns[name].holds):
            return False
        if isinstance(value, str):
            return _survives(value) and not reads_as_list(value) and (value in TRUTHS or value.lower() not in TRUTHS)
        return isinstance(value, list) or abs(value) < 1e15  # more digits are read as a code


def _survives(text: str) -> bool:
    return text == text.strip() and text not in ("", DATABASE_NULL)


def _shows_type(value: AttributeValue | None) -> bool:
    if isinstance(value, str):
        return not reads_as_number(value) and value.lower() not in NO_VALUE
    return not isinstance(value, list) or len(value) != 1


def _list_text(members: list[str], column: _Column) -> str:
    text = "|".join(members)
    plain = column.evident and _survives(text) and read_list(text) == members
    return text if plain else json.dumps(members, ensure_ascii=False)
