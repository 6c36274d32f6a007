"""Columns of ids, numbers and times, gathered block by block."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from itertools import repeat
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from penchant.domain.arrays import Doubles, Indices, Mask
from penchant.domain.errors import InputError
from penchant.domain.ids import MAX_ID_LENGTH
from penchant.files.numbers import BAD, NO_VALUE, AmbiguousError, number, read_numbers
from penchant.files.options import ReadOptions
from penchant.files.rows import Cells, distinct, equal_to, numbers_of, sizes, where
from penchant.files.summary import EXAMPLES, quoted
from penchant.files.times import cast_times, read_time

_UNSEEN = -2


def id_problem(role: str, text: str) -> str | None:
    if not text:
        return f"the {role} is empty"
    if len(text) > MAX_ID_LENGTH:
        return f"the {role} {quoted(text)} is past the limit of {MAX_ID_LENGTH} characters"
    return f"the {role} {quoted(text)} holds a NUL character" if "\0" in text else None


class Column(ABC):
    def __init__(self, role: str, unit: str) -> None:
        self.role, self._unit = role, unit
        self._values = bytearray()  # grows in place, where joining arrays would need the memory twice
        self._bad_texts: dict[int, str] = {}  # the first few, by row
        self._count = 0

    def add(self, cells: Cells, lines: Indices) -> None:
        values, bad = self._read(cells, lines)
        if len(self._bad_texts) < EXAMPLES:
            self._bad_texts |= {self._count + row: cells[row].as_py() for row in np.flatnonzero(bad)[:EXAMPLES]}
        self._values += values.data
        self._count += len(values)

    def problem(self, row: int) -> str:
        return self._problem(self._bad_texts.get(row, ""))

    @abstractmethod
    def _read(self, cells: Cells, lines: Indices) -> tuple[NDArray[Any], Mask]:
        """Return the cells' values, and which are bad."""

    @abstractmethod
    def _problem(self, text: str) -> str: ...


class IdColumn(Column):
    """Ids numbered in order of appearance, with -1 for a bad one."""

    def __init__(self, role: str, unit: str, text: Callable[[str], str]) -> None:
        super().__init__(role, unit)
        self._text = text
        self._by_cell: dict[str, int] = {}
        self._respelled: dict[str, int] = {}  # `-5` and `'-5` are one id
        self.ids: list[str] = []

    def finish(self) -> Indices:
        self._by_cell.clear()
        return np.frombuffer(self._values, np.int32)

    def _read(self, cells: Cells, lines: Indices) -> tuple[Indices, Mask]:
        texts, codes = distinct(cells)
        numbers = np.fromiter(map(self._by_cell.get, texts, repeat(_UNSEEN)), np.int32, len(texts))
        for new in np.flatnonzero(numbers == _UNSEEN).tolist():
            numbers[new] = self._by_cell[texts[new]] = self._number(texts[new])
        numbers = numbers[codes]
        return numbers, numbers < 0

    def _number(self, cell: str) -> int:
        name = self._text(cell) if cell.startswith("'") else cell
        if id_problem(self.role, name):
            return -1
        number = self._respelled.setdefault(name, len(self.ids)) if name[0] in "'=+@-" else len(self.ids)
        if number == len(self.ids):
            self.ids.append(name)
        return number

    def _problem(self, text: str) -> str:
        return id_problem(self.role, self._text(text)) or ""


class _ValueColumn(Column):
    """NaN is an empty cell and infinity a bad one."""

    def __init__(self, role: str, unit: str, options: ReadOptions) -> None:
        super().__init__(role, unit)
        self._options = options

    def finish(self) -> Doubles:
        return np.frombuffer(self._values, np.float64)


class NumberColumn(_ValueColumn):
    def _read(self, cells: Cells, lines: Indices) -> tuple[Doubles, Mask]:
        missing = self._options.missing
        filled = has_value(cells, missing)
        values = np.full(len(cells), np.nan)
        values[filled] = self._numbers(where(cells, filled), lines[filled])
        if missing and (code := number(missing, "point")) != BAD:
            values[values == code] = np.nan
        return values, np.isinf(values)

    def _numbers(self, cells: Cells, lines: Indices) -> Doubles:
        if self._options.decimal != "comma":
            with suppress(pa.ArrowInvalid):
                values = numbers_of(cells.cast(pa.float64()))
                return np.where(np.isfinite(values), values, BAD)
        texts, codes = distinct(cells)
        try:
            return np.array(read_numbers(texts, self._options.decimal))[codes]
        except AmbiguousError as error:
            raise InputError(f"{self._unit} {lines[codes == texts.index(error.text)][0]}: {error}") from None

    def _problem(self, text: str) -> str:
        hint = f" (if it means none, say --missing {quoted(text)})" if text.lower() in NO_VALUE else ""
        return f"the {self.role} {quoted(text)} is not a number{hint}"


class TimeColumn(_ValueColumn):
    """Dates are read both ways, since the one that shows whether the day comes first may be the file's last."""

    def __init__(self, role: str, unit: str, options: ReadOptions) -> None:
        super().__init__(role, unit, options)
        self._month_first: dict[int, Doubles] = {}  # blocks that differ, by their first row
        self._witnesses: dict[str, str] = {}  # the first date that can only be day-first, month-first, or either

    def finish(self) -> Doubles:
        witnesses = self._witnesses
        fix = "say --dates day-first or --dates month-first"
        if {"day-first", "month-first"} <= witnesses.keys():
            raise InputError(
                f"{witnesses['day-first']} has the day first, but {witnesses['month-first']} the month; {fix}"
            )
        if witnesses.keys() == {"either"}:
            raise InputError(f"{witnesses['either']} may have the day or the month first; {fix}")
        times = super().finish()
        if "month-first" in witnesses:
            for start, block in self._month_first.items():
                times[start : start + len(block)] = block
        self._month_first.clear()
        return times

    def _read(self, cells: Cells, lines: Indices) -> tuple[Doubles, Mask]:
        filled = sizes(cells) > max(map(len, NO_VALUE))
        short, codes = distinct(where(cells, ~filled))
        filled[~filled] = np.array([text.lower() not in NO_VALUE for text in short], bool)[codes]
        cast = cast_times(where(cells, filled))
        if cast is not None:
            times = np.full(len(cells), np.nan)
            times[filled] = cast
            return times, np.zeros(len(cells), bool)
        texts, codes = distinct(cells)
        day_first, month_first = np.array([read_time(text) for text in texts])[codes].T.copy()
        if self._options.dates:
            day_first = month_first = day_first if self._options.dates == "day-first" else month_first
        no_day_first, no_month_first = np.isinf(day_first), np.isinf(month_first)
        differ = (day_first != month_first) & ~np.isnan(day_first)
        if differ.any():
            self._month_first[self._count] = month_first
            either = ~no_day_first & ~no_month_first
            for order, shown in (("day-first", no_month_first), ("month-first", no_day_first), ("either", either)):
                for row in np.flatnonzero(differ & shown)[:1]:
                    self._witnesses.setdefault(order, f"{quoted(texts[codes[row]])} on {self._unit} {lines[row]}")
        return day_first, no_day_first & no_month_first

    def _problem(self, text: str) -> str:
        order = f" {self._options.dates}" if self._options.dates else ""
        return f"the time {quoted(text)} is neither Unix time nor a{order} date"


def has_value(cells: Cells, missing: str | None) -> Mask:
    filled = sizes(cells) > 0
    return filled & ~equal_to(cells, missing) if missing else filled
