"""The table in a file: its header, and the rows below that have the right number of cells."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from penchant.domain.errors import InputError
from penchant.files import limits
from penchant.files.guard import unguard
from penchant.files.layout import Columns, find_columns
from penchant.files.names import Kind
from penchant.files.options import ReadOptions
from penchant.files.rows import Block, Row, Sheet, equal_to
from penchant.files.start import find_start, usual_width
from penchant.files.summary import Summary, quoted

HEAD_ROWS = 100  # that the layout is judged by
HEAD_CELLS = 200_000


class FileTable:
    def __init__(self, sheet: Sheet, kind: Kind, options: ReadOptions) -> None:
        self.summary = Summary(sheet.form, sheet.unit)
        self.guarded = sheet.guarded
        self.kind, self._options = kind, options
        head, self._blocks = _peek(sheet.blocks, limits.MAX_LINE if options.wide else limits.MAX_COLUMNS)
        start, has_header = (0, True) if sheet.named else find_start(head, kind, options)
        self.head = head[start + has_header :]
        self.header = head[start].cells if has_header else None
        self.names = self.header and [self.text(cell) for cell in self.header]
        self._first_line = head[start].line + has_header if start or has_header else 0
        if start:
            self.summary.notes.append(
                f"The table starts at {sheet.unit} {head[start].line}; the text above is ignored."
            )
        self.width = len(self.names) if self.names else usual_width(self.head)

    def text(self, cell: str) -> str:
        return unguard(cell) if self.guarded else cell

    def find_columns(self) -> Columns:
        """Decide which column is which, and say so in the summary."""
        columns = find_columns(self.names, self.head, self.kind, self._options.columns)
        self.summary.columns = {role: self.label(column) for role, column in columns.roles.items()}
        if columns.assumed:
            cause = "The header's names are not all known" if self.names else "The file has no header"
            self.summary.notes.append(f"{cause}, so the order is assumed to be {', '.join(columns.roles)}.")
        used = {*columns.roles.values(), *(column for _, column in columns.attributes)}
        ignored = [self.label(n) for n in range(self.width) if n not in used and self._is_filled(n)]
        if ignored and not self._options.columns:
            self.summary.notes.append(f"Ignored: {', '.join(ignored[:12])}{', ...' * (len(ignored) > 12)}.")
        # Delimiters at the end of a line may come and go.
        self.width = 1 + max(*used, *(n for n in range(self.width) if self._is_filled(n)), 0)
        return columns

    def label(self, column: int) -> str:
        return quoted(self.names[column]) if self.names and self.names[column] else f"column {column + 1}"

    def blocks(self) -> Iterator[Block]:
        """Yield the rows that have a cell in each column, and count the others as bad."""
        for block in self._blocks:
            rows = self._without_headers(block.take(block.lines >= self._first_line))
            fit = (rows.widths >= self.width) & ~rows.filled_from(self.width)
            self._reject(rows.take(~fit))
            self.summary.read += len(rows)
            if fit.any():
                yield rows.take(fit)

    def _is_filled(self, column: int) -> bool:
        if self.names and self.names[column]:
            return True
        return 2 * sum(column < len(row.cells) and bool(row.cells[column]) for row in self.head) > len(self.head)

    def _without_headers(self, rows: Block) -> Block:
        """Leave out the header where it comes again, as it does in files that were joined."""
        if not self.header or not self.guarded or self.width == 1:
            return rows
        same = rows.widths >= self.width
        for column, name in enumerate(self.header[: self.width]):
            if not same.any():
                return rows
            same[same] = equal_to(rows.take(same).values(column), name)
        return rows.take(~same)

    def _reject(self, rows: Block) -> None:
        def problem(n: int) -> str:
            if rows.widths[n] > 0:
                return f"{self.width} values were expected, not {rows.widths[n]}"
            return "a quote is out of place or never closed" if self.guarded else "this is not a valid record"

        self.summary.reject(rows.lines, problem)


def _peek(blocks: Iterator[Block], max_width: int) -> tuple[list[Row], Iterator[Block]]:
    """Return the first rows that have cells, and all of the blocks."""
    head: list[Row] = []
    seen, cells = [], 0
    for block in blocks:
        seen += [block] if len(block) else []
        for row in block.take((block.widths > 0) & (np.cumsum(block.widths > 0) <= HEAD_ROWS)).as_text():
            if len(row.cells) > max_width:
                raise InputError(
                    f"there are over {max_width:,} columns, which is past the limit; a matrix needs --wide"
                )
            head.append(row)
            cells += len(row.cells)
            if len(head) >= HEAD_ROWS or (cells > HEAD_CELLS and len(head) > 2):
                return head, chain(seen, blocks)
    if not head:
        raise InputError(f"no row can be read, from line {seen[0].lines[0]} on" if seen else "the file is empty")
    return head, iter(seen)
