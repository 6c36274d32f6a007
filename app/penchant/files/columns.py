"""Columns of ids, numbers and times, gathered block by block."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress

import numpy as np
import pyarrow as pa

from penchant.domain.arrays import Doubles, Indices, Mask
from penchant.domain.errors import InputError
from penchant.domain.ids import MAX_ID_LENGTH
from penchant.files.numbers import BAD, NO_VALUE, AmbiguousError, number, read_numbers
from penchant.files.options import ReadOptions
from penchant.files.rows import Cells, Values, distinct, equal_to, numbers_of, pick, sizes, where
from penchant.files.summary import EXAMPLES, quoted
from penchant.files.times import cast_times, read_time, typed_times
from penchant.files.typed_rows import as_doubles, is_filled, is_number, is_text, spelled

PENDING_BYTES = 8_000_000  # of ids that are numbered at once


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

    @abstractmethod
    def add(self, cells: Values, lines: Indices) -> None: ...

    def problem(self, row: int) -> str:
        return self._problem(self._bad_texts.get(row, ""))

    def _keep(self, cells: Values, values: Indices | Doubles, bad: Mask) -> None:
        if len(self._bad_texts) < EXAMPLES and bad.any():
            rows = np.flatnonzero(bad)[:EXAMPLES]
            self._bad_texts |= zip((self._count + rows).tolist(), spelled(pick(cells, rows)).to_pylist(), strict=True)
        self._values += values.data
        self._count += len(values)

    @abstractmethod
    def _problem(self, text: str) -> str: ...


class IdColumn(Column):
    """Ids numbered in order of appearance, with -1 for a bad one.

    Arrow codes the pending cells after the known ones, so Python sees each different cell once. Cells wait until
    they far outnumber the known ones, which keeps the cost of coding those again in proportion.
    """

    def __init__(self, role: str, unit: str, text: Callable[[str], str]) -> None:
        super().__init__(role, unit)
        self._text = text
        self._known: Values = None  # the different cells so far
        self._known_numbers = np.empty(0, np.int32)
        self._pending: list[Values] = []
        self._pending_bytes = 0
        self._by_id: dict[str, int] = {}  # `-5` and `'-5` are one id
        self.ids: list[str] = []

    def add(self, cells: Values, lines: Indices) -> None:
        if self._known is None:
            self._known = cells[:0]
        self._pending.append(cells)
        self._pending_bytes += cells.nbytes
        if self._pending_bytes > PENDING_BYTES + 4 * self._known.nbytes:
            self._number_pending()

    def finish(self) -> Indices:
        if self._pending:
            self._number_pending()
        self.ids = list(self._by_id)
        return np.frombuffer(self._values, np.int32)

    def _number_pending(self) -> None:
        coded = pa.chunked_array([self._known, *self._pending]).dictionary_encode(null_encoding="encode").chunks
        self._known = coded[-1].dictionary
        new = spelled(self._known[len(self._known_numbers) :]).to_pylist()
        self._known_numbers = np.append(self._known_numbers, np.fromiter(map(self._number, new), np.int32, len(new)))
        for cells, codes in zip(self._pending, coded[-len(self._pending) :], strict=True):
            numbers = self._known_numbers[numbers_of(codes.indices)]
            self._keep(cells, numbers, numbers < 0)
        self._pending, self._pending_bytes = [], 0

    def _number(self, cell: str) -> int:
        name = self._text(cell) if cell.startswith("'") else cell
        return -1 if id_problem(self.role, name) else self._by_id.setdefault(name, len(self._by_id))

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
    def add(self, cells: Values, lines: Indices) -> None:
        missing = self._options.missing
        if not is_number(cells) or (missing and number(missing, "point") == BAD):
            cells = spelled(cells)
        filled = has_value(cells, missing)
        values = _spread(self._numbers(where(cells, filled), lines[filled]), filled)
        if missing and (code := number(missing, "point")) != BAD:
            values[values == code] = np.nan
        self._keep(cells, values, np.isinf(values))

    def _numbers(self, cells: Values, lines: Indices) -> Doubles:
        if is_number(cells):
            return _finite(as_doubles(cells))
        if self._options.decimal != "comma":
            with suppress(pa.ArrowInvalid):
                return _finite(numbers_of(cells.cast(pa.float64())))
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

    def add(self, cells: Values, lines: Indices) -> None:
        if not is_text(cells):
            filled = is_filled(cells)
            if (times := typed_times(where(cells, filled))) is not None:
                self._keep(cells, _spread(times, filled), np.zeros(len(cells), bool))
                return
        cells = spelled(cells)
        self._keep(cells, *self._parse(cells, lines))

    def _parse(self, cells: Cells, lines: Indices) -> tuple[Doubles, Mask]:
        filled = sizes(cells) > max(map(len, NO_VALUE))
        short, codes = distinct(where(cells, ~filled))
        filled[~filled] = np.array([text.lower() not in NO_VALUE for text in short], bool)[codes]
        if (times := cast_times(where(cells, filled))) is not None:
            return _spread(times, filled), np.zeros(len(cells), bool)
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


def has_value(cells: Values, missing: str | None) -> Mask:
    filled = is_filled(cells)
    return filled & ~equal_to(cells, missing) if missing and is_text(cells) else filled


def _finite(values: Doubles) -> Doubles:
    return np.where(np.isfinite(values), values, BAD)


def _spread(values: Doubles, filled: Mask) -> Doubles:
    """Put the values in the filled rows, and NaN in the others."""
    if filled.all():
        return values
    spread = np.full(len(filled), np.nan)
    spread[filled] = values
    return spread
