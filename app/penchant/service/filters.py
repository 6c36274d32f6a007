"""Item attributes as columns, and the filters that select from them."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from penchant.domain.arrays import Doubles, Indices, Mask
from penchant.domain.errors import InputError
from penchant.domain.features import Described

NAMES_LISTED = 100


class Column(NamedTuple):
    """An attribute's values, with the item that each belongs to."""

    items: Indices = np.empty(0, np.int32)
    values: Doubles = np.empty(0)


class ColumnKey(NamedTuple):
    attribute: str
    numeric: bool  # otherwise the values are codes of categories


@dataclass(frozen=True)
class AttributeIndex:
    """The attributes of every item. An index never changes, so that requests read it without a lock."""

    columns: dict[ColumnKey, Column] = field(default_factory=dict)
    codes: dict[str, int] = field(default_factory=dict)  # only grows, and is shared with the indexes that follow

    def replacing(self, described: Iterable[tuple[int, Described]]) -> Self:
        """Return an index in which these distinct items have these attributes and no others."""
        replaced = array("i")
        fresh: dict[tuple[str, bool], tuple[array[int], array[float]]] = defaultdict(lambda: (array("i"), array("d")))
        for item, attributes in described:
            replaced.append(item)
            for name, value in attributes.items():
                for member in value if isinstance(value, list) else () if value is None else (value,):
                    items, values = fresh[name, not isinstance(member, str)]
                    items.append(item)
                    values.append(self.codes.setdefault(member, len(self.codes)) if isinstance(member, str) else member)

        columns = {}
        for key in {*self.columns, *map(ColumnKey._make, fresh)}:
            old, (items, values) = self.columns.get(key, Column()), fresh[key]
            kept = np.isin(old.items, replaced, invert=True)
            if items or kept.any():
                columns[key] = Column(np.append(old.items[kept], items), np.append(old.values[kept], values))
        return type(self)(columns, self.codes)

    def select(self, filters: Iterable[str], count: int) -> Mask:
        """Return which of `count` items pass. Values of one attribute are alternatives; all attributes must hold."""
        wanted = defaultdict(list)
        for text in filters:
            attribute, value = self._split(text)
            wanted[attribute].append(value)
        passing = np.ones(count, bool)
        for attribute, values in wanted.items():
            passing &= self._having(attribute, values, count)
        return passing

    def _split(self, text: str) -> tuple[str, str]:
        known = {key.attribute for key in self.columns}
        for colon in re.finditer(":", text):  # names and values may both hold colons
            if text[: colon.start()] in known:
                return text[: colon.start()], text[colon.end() :]
        fault = f"no item has the attribute {text.split(':')[0]!r}" if ":" in text else f"{text!r} is not name:value"
        names = ", ".join(sorted(known)[:NAMES_LISTED]) + (", ..." if len(known) > NAMES_LISTED else "")
        raise InputError(f"filter: {fault}; the known attributes are: {names or '(none)'}")

    def _having(self, attribute: str, wanted: list[str], count: int) -> Mask:
        categories, numbers = (self.columns.get(ColumnKey(attribute, numeric), Column()) for numeric in (False, True))
        having = np.zeros(count, bool)
        having[categories.items[np.isin(categories.values, [self.codes.get(text, -1) for text in wanted])]] = True
        for text in wanted:
            if bounds := _bounds(text):
                having[numbers.items[(numbers.values >= bounds[0]) & (numbers.values <= bounds[1])]] = True
            elif len(categories.items) == 0:
                raise InputError(f"filter: {attribute} takes a number or a range such as 10..20, not {text!r}")
        return having


def _bounds(text: str) -> tuple[float, float] | None:
    """Read `5`, `5..`, `..20` or `5..20`."""
    start, dots, end = text.partition("..")
    try:
        low, high = (float(start or "-inf"), float(end or "inf")) if dots else (float(text), float(text))
    except ValueError:
        return None
    return (low, high) if low <= high else None
