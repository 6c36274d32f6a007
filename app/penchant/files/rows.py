"""Blocks of rows: the one form that every format is read into."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from penchant.domain.arrays import Indices, Mask, Offsets
from penchant.files import limits

Cells = Any  # a pyarrow array of strings, with no nulls
Values = Any  # cells, or a pyarrow array of numbers or times, in which null and NaN are empty cells


class Row(NamedTuple):
    line: int
    cells: list[str]


class Block(ABC):
    """Some rows of a file, with their cells trimmed. A row that could not be split into cells has a width of 0."""

    widths: Indices
    lines: Indices

    def __len__(self) -> int:
        return len(self.lines)

    @abstractmethod
    def take(self, mask: Mask) -> Self: ...

    @abstractmethod
    def values(self, column: int) -> Values: ...

    @abstractmethod
    def filled_from(self, column: int) -> Mask:
        """Return which rows have something in this column or a later one."""

    @abstractmethod
    def longer_than(self, characters: int) -> Indices:
        """Return the lines that have so long a cell."""

    @abstractmethod
    def as_text(self) -> "Rows": ...


@dataclass(frozen=True, eq=False)
class Rows(Block):
    """A block of text."""

    cells: Cells
    starts: Indices  # where each row's cells begin
    widths: Indices
    lines: Indices

    @classmethod
    def of(cls, cells: Cells, widths: NDArray[Any], lines: NDArray[Any]) -> Self:
        """Take cells in reading order."""
        limits.check_rows(lines.max(initial=0))
        starts = np.cumsum(widths, dtype=np.int32) - widths
        return cls(trimmed(cells), starts, widths.astype(np.int32), lines.astype(np.int32))

    @classmethod
    def of_lists(cls, rows: Sequence[tuple[int, list[str]]]) -> Self:
        cells = cells_of(chain.from_iterable(row for _, row in rows))
        return cls.of(cells, np.array([len(row) for _, row in rows], int), np.array([line for line, _ in rows], int))

    def __iter__(self) -> Iterator[Row]:
        for line, start, width in zip(self.lines, self.starts, self.widths, strict=True):
            yield Row(int(line), self.cells[start : start + width].to_pylist())

    def take(self, mask: Mask) -> Self:
        return self if mask.all() else type(self)(self.cells, self.starts[mask], self.widths[mask], self.lines[mask])

    def values(self, column: int) -> Cells:
        return pick(self.cells, self.starts + column)

    def filled_from(self, column: int) -> Mask:
        offsets = _offsets(self.cells)
        start, end = self.starts + np.minimum(self.widths, column), self.starts + self.widths
        filled: Mask = offsets[end] > offsets[start]
        return filled

    def longer_than(self, characters: int) -> Indices:
        return self.lines[np.searchsorted(self.starts, long_cells(self.cells, characters), "right") - 1]

    def as_text(self) -> Self:
        return self


@dataclass(frozen=True)
class Sheet:
    """A file as blocks of rows."""

    blocks: Iterator[Block]
    form: str  # as the summary says it
    unit: str = "line"  # what a row's number counts
    named: bool = False  # the format itself makes the first row the names of the columns
    guarded: bool = False  # text may carry the apostrophe that keeps a spreadsheet from running it


def sizes(cells: Cells) -> Indices:
    """Return the bytes in each cell."""
    return np.diff(_offsets(cells))


def long_cells(cells: Cells, characters: int) -> Offsets:
    bytes_allow_it = sizes(cells).max(initial=0) > characters
    return np.flatnonzero(numbers_of(pc.utf8_length(cells)) > characters if bytes_allow_it else [])


def trimmed(cells: Cells) -> Cells:
    # A space, a control character, or part of a character beyond ASCII.
    may_need_it = np.frombuffer(cells.buffers()[2], np.int8).min(initial=127) <= ord(" ")
    return pc.utf8_trim_whitespace(cells) if may_need_it else cells


def _offsets(cells: Cells) -> Indices:
    return np.frombuffer(cells.buffers()[1], np.int32, len(cells) + 1, 4 * cells.offset)


# `pa.array` and `to_numpy` import pandas where it is installed, which takes longer than reading a million ratings.
# So the usual paths wrap buffers on the way in, and use DLPack on the way out.


def numbers_of(array: Any) -> NDArray[Any]:
    """Return a view of an Arrow array of numbers that has no nulls."""
    return np.from_dlpack(array)


def mask_of(booleans: Any) -> Mask:
    return numbers_of(booleans.cast(pa.uint8())).view(np.bool_)


def pick(cells: Values, positions: NDArray[Any]) -> Values:
    buffer = pa.py_buffer(np.ascontiguousarray(positions, np.int32))
    return cells.take(pa.Array.from_buffers(pa.int32(), len(positions), [None, buffer]))


def where(cells: Values, mask: Mask) -> Values:
    return cells if mask.all() else pick(cells, np.flatnonzero(mask))


def cells_of(texts: Iterable[str]) -> Cells:
    encoded = list(map(str.encode, texts))
    offsets = np.cumsum(np.fromiter(chain([0], map(len, encoded)), np.int32), dtype=np.int32)
    return pa.StringArray.from_buffers(len(encoded), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded)))


def equal_to(cells: Cells, text: str) -> Mask:
    return mask_of(pc.equal(cells, cells_of([text])[0]))


def distinct(cells: Cells) -> tuple[list[str], Indices]:
    """Return the different texts in order of appearance, and which of them each cell holds."""
    coded = cells.dictionary_encode()
    return coded.dictionary.to_pylist(), numbers_of(coded.indices)
