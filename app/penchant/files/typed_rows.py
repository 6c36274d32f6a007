"""Rows held as Arrow columns, whose numbers and times need not be spelled as text and parsed back."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from penchant.domain.arrays import Doubles, Indices, Mask
from penchant.files.rows import (
    Block,
    Cells,
    Rows,
    Values,
    cells_of,
    long_cells,
    mask_of,
    numbers_of,
    pick,
    sizes,
    trimmed,
    where,
)
from penchant.files.typed import spell

_TEXT = (pa.string(), pa.large_string(), pa.string_view())


@dataclass(frozen=True, eq=False)
class TypedRows(Block):
    columns: list[Values]
    widths: Indices
    lines: Indices

    @classmethod
    def of(cls, columns: list[Any], lines: Indices) -> Self:
        plain = (each.dictionary_decode() if pa.types.is_dictionary(each.type) else each for each in columns)
        values = [each if is_number(each) or is_time(each) else trimmed(spelled(each)) for each in plain]
        return cls(values, np.full(len(lines), len(columns), np.int32), lines)

    def take(self, mask: Mask) -> Self:
        if mask.all():
            return self
        return type(self)([where(each, mask) for each in self.columns], self.widths[mask], self.lines[mask])

    def values(self, column: int) -> Values:
        return self.columns[column]

    def filled_from(self, column: int) -> Mask:
        filled = np.zeros(len(self), bool)
        for each in self.columns[column:]:
            filled |= is_filled(each)
        return filled

    def longer_than(self, characters: int) -> Indices:
        return self.lines[sorted(row for each in filter(is_text, self.columns) for row in long_cells(each, characters))]

    def as_text(self) -> Rows:
        by_column = pa.concat_arrays([*map(spelled, self.columns)])
        in_reading_order = np.arange(len(by_column)).reshape(len(self.columns), len(self)).T.ravel()
        return Rows.of(pick(by_column, in_reading_order), self.widths, self.lines)


def is_text(values: Values) -> bool:
    return bool(values.type == pa.string())


def is_number(values: Values) -> bool:
    return pa.types.is_integer(values.type) or values.type in (pa.float32(), pa.float64())


def is_time(values: Values) -> bool:
    return bool(pa.types.is_timestamp(values.type) or values.type == pa.date32())


def is_filled(values: Values) -> Mask:
    return sizes(values) > 0 if is_text(values) else ~mask_of(pc.is_null(values, nan_is_null=True))


def as_doubles(numbers: Values) -> Doubles:
    """Return numbers that have no nulls as their spelling would read."""
    if numbers.type != pa.float32():
        return numbers_of(numbers).astype(np.float64)
    coded = numbers.dictionary_encode()  # by the shortest spelling, so that 3.7 does not become 3.7000000477
    doubles: Doubles = numbers_of(coded.dictionary.cast(pa.string()).cast(pa.float64()))[numbers_of(coded.indices)]
    return doubles


def spelled(column: Any) -> Cells:
    """Return a column of any type as the text that a delimited file would hold."""
    kind = column.type
    if pa.types.is_timestamp(kind):
        column = column.cast(pa.timestamp(kind.unit))  # in UTC
    elif pa.types.is_floating(kind):
        coded = column.cast(kind if is_number(column) else pa.float64()).dictionary_encode(null_encoding="encode")
        shortest = coded.dictionary.cast(pa.string()).cast(pa.float64())
        return cells_of(map(spell, shortest.to_pylist())).take(coded.indices)
    elif not (is_number(column) or is_time(column) or kind in _TEXT or pa.types.is_decimal(kind)):
        return cells_of(map(spell, column.to_pylist()))
    text = column.cast(pa.string())
    return text.fill_null(cells_of([""])[0]) if text.null_count else text
