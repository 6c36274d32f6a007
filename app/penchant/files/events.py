"""Files of ratings, of interactions, and of pairs to predict."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from penchant.domain.arrays import Doubles, Indices, Mask
from penchant.domain.errors import InputError
from penchant.domain.events import Events, Table
from penchant.domain.records import MAX_SECONDS_AHEAD
from penchant.domain.scale import DEFAULT_SCALE, MAX_MAGNITUDE, Scale, infer_scale
from penchant.files import plausibility, wide
from penchant.files.columns import Column, IdColumn, NumberColumn, TimeColumn
from penchant.files.layout import Columns
from penchant.files.names import CIL_CELL, INTERACTIONS, PAIRS, RATINGS, Kind
from penchant.files.options import Progress, ReadOptions
from penchant.files.rows import Cells, Values, sizes, where
from penchant.files.sheet import open_sheet
from penchant.files.summary import Summary, quoted
from penchant.files.table import FileTable
from penchant.files.typed_rows import spelled


@dataclass(frozen=True, eq=False)
class EventFile:
    table: Table  # in the file's order, with repeated pairs
    scale: Scale  # of a file of ratings
    summary: Summary
    cil: bool  # its pairs were written as `r44_c1`


def read_ratings(path: Path, options: ReadOptions, progress: Progress | None = None) -> EventFile:
    return _read(path, RATINGS, options, progress)


def read_interactions(path: Path, options: ReadOptions, progress: Progress | None = None) -> EventFile:
    """The values are weights, and 1 where the file gives none. Repeats that have no time add up."""
    return _read(path, INTERACTIONS, options, progress)


def read_pairs(path: Path, options: ReadOptions, progress: Progress | None = None) -> EventFile:
    """The values are NaN, whatever ratings the file holds."""
    return _read(path, PAIRS, options, progress)


def _read(path: Path, kind: Kind, options: ReadOptions, progress: Progress | None) -> EventFile:
    if options.wide and (kind is not RATINGS or options.columns):
        raise InputError("--wide is for a matrix of ratings, and does not go with --columns")
    with open_sheet(path, options, len(kind.required), progress) as sheet:
        file = _Reader(FileTable(sheet, kind, options), kind, options).read()
    pa.default_memory_pool().release_unused()
    return file


class _Reader:
    """Gathers a table's columns, then judges each as a whole and strikes out the rows that fail."""

    def __init__(self, table: FileTable, kind: Kind, options: ReadOptions) -> None:
        self._table, self._kind, self._options, self._summary = table, kind, options, table.summary
        self._layout = Columns({}) if options.wide else table.find_columns()
        unit = self._summary.unit
        self._users, self._items = IdColumn("user", unit, table.text), IdColumn("item", unit, table.text)
        self._values = NumberColumn(kind.usual_order[2], unit, options)
        self._times = TimeColumn("time", unit, options)
        self._lines = self._gather()
        self._kept = np.ones(len(self._lines), bool)

    def read(self) -> EventFile:
        users, items = self._users.finish(), self._items.finish()
        values, times = self._values.finish(), self._times.finish()
        if self._layout.assumed:
            plausibility.check_order(self._table, self._layout.roles["user"], self._options, values, times)
        self._reject(users < 0, self._users.problem)
        self._reject(items < 0, self._items.problem)
        if len(times):
            times = self._checked_times(times)
        scale = DEFAULT_SCALE
        if self._kind is RATINGS:
            scale = self._check_ratings(values)
        elif self._kind is INTERACTIONS:
            values = self._checked_weights(values)
        else:
            values = np.full(len(users), np.nan)
        self._summary.refuse_bad_rows(skip=self._options.skip_bad_rows)
        users, items, values, times = (self._compacted(column) for column in (users, items, values, times))
        events = Events(users, items, values, None if np.isnan(times).all() else times)
        table = Table(self._users.ids, self._items.ids, events)
        if not self._kept.all():
            table = table.trimmed()
        plausibility.remark_on_ids("user", table.user_ids, self._summary)
        plausibility.remark_on_ids("item", table.item_ids, self._summary)
        if self._kind is INTERACTIONS:
            table = replace(table, events=_counted_once(table.events))
        return EventFile(table, scale, self._summary, "pair" in self._layout.roles)

    def _gather(self) -> Indices:
        columns: list[Column] = [self._users, self._items, self._times] + [self._values] * (self._kind is not PAIRS)
        lines = bytearray()
        for cells, block_lines in wide.melt(self._table, self._options) if self._options.wide else self._blocks():
            lines += block_lines.data
            for column in columns:
                if column.role in cells:
                    column.add(cells[column.role], block_lines)
        return np.frombuffer(lines, np.int32)

    def _blocks(self) -> Iterator[tuple[dict[str, Values], Indices]]:
        for rows in self._table.blocks():
            cells = {role: rows.values(column) for role, column in self._layout.roles.items()}
            if "pair" in cells:
                pairs = spelled(cells.pop("pair"))
                cells["user"], cells["item"] = map(pc.extract_regex(pairs, CIL_CELL).field, ("user", "item"))
                good = sizes(cells["user"]) > 0
                if not good.all():
                    self._reject_pairs(where(pairs, ~good), rows.lines[~good])
                    cells, rows = {role: where(each, good) for role, each in cells.items()}, rows.take(good)
            if len(rows):
                yield cells, rows.lines

    def _compacted(self, column: NDArray[Any]) -> NDArray[Any]:
        """Move the kept rows to the front, so that no more than one column is ever held twice."""
        if len(column) == 0 or self._kept.all():
            return column
        kept = column[: self._kept.sum()]
        kept[:] = column[self._kept]
        return kept

    def _reject_pairs(self, pairs: Cells, lines: Indices) -> None:
        self._summary.reject(lines, lambda n: f"{quoted(pairs[n].as_py())} is not a pair such as r44_c1")

    def _reject(self, bad: Mask, problem: Callable[[int], str]) -> None:
        rows = np.flatnonzero(bad & self._kept)
        self._kept[rows] = False
        self._summary.reject(self._lines[rows], lambda n: problem(int(rows[n])))

    def _checked_times(self, times: Doubles) -> Doubles:
        self._reject(np.isinf(times), self._times.problem)
        times = plausibility.from_spreadsheet_days(times, self._summary)
        plausibility.remark_on_times(times, self._summary)
        if self._kind is not PAIRS:
            self._reject(times > time.time() + MAX_SECONDS_AHEAD, lambda _: "the time is over a day in the future")
        return times

    def _check_ratings(self, ratings: Doubles) -> Scale:
        unrated = np.isnan(ratings) & self._kept
        self._kept &= ~unrated
        if self._options.wide:
            self._summary.read -= int(unrated.sum())
            wide.check_for_totals(self._users.ids, self._items.ids)
            if self._options.missing is None:
                wide.check_for_filler(ratings)
        else:
            self._summary.unrated = int(unrated.sum())
        self._reject(np.isinf(ratings), self._values.problem)
        too_large = (ratings > MAX_MAGNITUDE) | (ratings < -MAX_MAGNITUDE)
        self._reject(too_large, lambda row: f"the rating {ratings[row]:g} is past the limit of {MAX_MAGNITUDE:g}")
        scale = self._options.scale or infer_scale(ratings if self._kept.all() else ratings[self._kept])
        self._reject(
            ~scale.holds(ratings),
            lambda row: f"the rating {ratings[row]:g} is off the scale of {scale} (--scale MIN MAX sets another)",
        )
        if not (self._options.scale or self._options.wide) and self._options.missing is None:
            plausibility.check_for_codes(ratings if self._kept.all() else ratings[self._kept], self._summary)
        return scale

    def _checked_weights(self, weights: Doubles) -> Doubles:
        if len(weights) == 0:
            return np.ones(len(self._lines))
        self._reject(np.isinf(weights), self._values.problem)
        self._reject(
            (weights < 0) | (weights > MAX_MAGNITUDE),
            lambda row: f"the weight {weights[row]:g} is not between 0 and {MAX_MAGNITUDE:g}",
        )
        return np.where(np.isnan(weights), 1.0, weights)


def _counted_once(events: Events) -> Events:
    """Leave one row for each user, item and time: the last, or the sum of those that have no time."""
    times = np.full(len(events), -np.inf) if events.times is None else np.nan_to_num(events.times, nan=-np.inf)
    order = np.lexsort((times, events.pair_keys()))
    pairs, times = events.pair_keys()[order], times[order]
    ends = np.flatnonzero((pairs[1:] != pairs[:-1]) | (times[1:] != times[:-1]))
    if len(ends) + 1 >= len(events):
        return events
    sums = np.add.reduceat(events.values[order], np.append(0, ends + 1))
    ends = np.append(ends, len(events) - 1)
    last = events.take(order[ends])
    return replace(last, values=np.where(np.isinf(times[ends]), sums, last.values)).take(np.argsort(order[ends]))
