"""Delimited text. Quoting is strict: a stray quote spoils its own line, and never swallows the ones after it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple, TextIO

import numpy as np
import pyarrow.compute as pc

from penchant.domain.errors import InputError
from penchant.files import limits
from penchant.files.names import is_known
from penchant.files.rows import Rows, Sheet, cells_of

BLOCK = 1 << 21  # characters
SAMPLE_LINES = 200
DELIMITERS = {"::": "'::'", "\t": "tabs", ";": "semicolons", ",": "commas", "|": "'|'", " ": "spaces"}
MAX_REREADS = 20  # times a block, in search of the ends of quotes
_BACKSLASHED = re.compile(r'\\(["\\])')


class _Records(NamedTuple):
    rows: list[tuple[int, list[str]]]  # a broken row has no cells
    lines: int  # that those rows take up
    rest: str  # a row whose quote is still open

    def faults(self) -> int:
        return sum(not cells for _, cells in self.rows)


def read_delimited(text: TextIO, delimiter: str | None, least_width: int) -> Sheet:
    if delimiter is None:
        delimiter = _choose_delimiter(_next_block(text, 1).lstrip("\ufeff\r\n"), least_width)
        text.seek(0)
    form = f"text separated by {DELIMITERS.get(delimiter, repr(delimiter))}"
    return Sheet(_blocks(text, delimiter), form, guarded=True)


def _choose_delimiter(block: str, least_width: int) -> str:
    """Return the delimiter that cuts the most lines to one width, unless only another shows a header."""
    sample = "".join(io.StringIO(block, newline="").readlines(1 << 16)[:SAMPLE_LINES])
    tables = {}
    for delimiter in DELIMITERS:
        rows = [cells for _, cells in _parse(sample, delimiter, 1, final=True).rows if len(cells) > 1]
        # Titles hold spaces, so a file that may have a single column is never taken to be cut by them.
        if rows and (delimiter != " " or least_width > 1):
            [(width, count)] = Counter(map(len, rows)).most_common(1)
            tables[delimiter] = count, width, max(sum(map(is_known, cells)) for cells in rows[:20])

    def merit(delimiter: str) -> tuple[int, ...]:
        count, width, names = tables[delimiter]
        usual = 2 * count >= max(count for count, _, _ in tables.values())
        header = names >= min(least_width, 2)
        return usual and header, usual and width >= least_width, delimiter != " ", count

    return max(tables, key=merit, default=",")


def _blocks(text: TextIO, delimiter: str) -> Iterator[Rows]:
    line, rest, backslashed = 1, "", False
    while (fresh := _next_block(text, line, rest)) or rest:
        # Files that were joined have a byte-order mark in the middle too.
        block = fresh.removeprefix("\ufeff").replace("\n\ufeff", "\n")
        if not rest and not _has_quotes(block, delimiter) and not (backslashed and "\\" in block):
            rows = _split(block, delimiter, line)
            line += len(rows)
        else:
            records = _parse(rest + (_doubled(block) if backslashed else block), delimiter, line, final=not fresh)
            if not backslashed and '\\"' in rest + block:
                other = _parse(_doubled(rest + block), delimiter, line, final=not fresh)
                if backslashed := other.faults() < records.faults():
                    records = other
            rows, rest = Rows.of_lists(records.rows), records.rest
            if len(rest) > limits.MAX_LINE:
                raise limits.line_too_long(line + records.lines)
            line += records.lines
        yield rows


def _next_block(text: TextIO, line: int, before: str = "") -> str:
    """Read up to a line end."""
    block = text.read(BLOCK)
    start = max(block.rfind("\n"), block.rfind("\r")) + 1
    block += text.readline(limits.MAX_LINE + 2)
    if len(block[start:].rstrip("\r\n")) > limits.MAX_LINE:
        raise limits.line_too_long(line + len(re.findall(r"\r\n?|\n", before + block[:start])))
    return block


def _has_quotes(block: str, delimiter: str) -> bool:
    return '"' in block and len(delimiter) == 1  # files cut by `::` leave their titles unquoted


def _split(block: str, delimiter: str, line: int) -> Rows:
    """Cut text that has no quotes, which is ten times as fast as parsing it."""
    if "\r" in block:
        block = block.replace("\r\n", "\n").replace("\r", "\n")
    lines = pc.split_pattern(cells_of([block.removesuffix("\n")]), "\n").values
    if delimiter == " ":
        cut = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines))
    else:
        cut = pc.split_pattern(lines, delimiter)
    return Rows.of(cut.values, np.diff(np.from_dlpack(cut.offsets)), np.arange(line, line + len(lines)))


def _parse(block: str, delimiter: str, line: int, *, final: bool) -> _Records:
    """Parse quoted text. After a broken row, start again on its second line."""
    lines = io.StringIO(block, newline="").readlines()
    if len(delimiter) > 1:
        return _Records([(line + n, each.split(delimiter)) for n, each in enumerate(lines)], len(lines), "")
    rows: list[tuple[int, list[str]]] = []
    done = reread = 0
    while done < len(lines):
        start = done
        reader = _reader(map(lines.__getitem__, range(start, len(lines))), delimiter)
        try:
            for cells in reader:
                rows.append((line + done, cells or [""]))
                done = start + reader.line_num
        except csv.Error as error:
            if "end of data" in str(error) and not final:
                break
            if "field limit" in str(error) and start + reader.line_num == done + 1:
                raise limits.cell_too_long(f"line {line + done}") from None
            reread += start + reader.line_num - done
            if reread > MAX_REREADS * max(len(lines), SAMPLE_LINES**2):
                raise InputError(f"line {line + done}: a quote is never closed, as on many other lines") from None
            rows.append((line + done, _parse_padded(lines[done], delimiter)))
            done += 1
    return _Records(rows, done, "".join(lines[done:]))


def _parse_padded(line: str, delimiter: str) -> list[str]:
    """Return the cells of a line whose only fault is spaces after a closing quote, or else none."""
    try:
        return next(_reader(iter([re.sub(rf'" +(?={re.escape(delimiter)}|[\r\n]|$)', '"', line)]), delimiter))
    except csv.Error:
        return []


def _reader(lines: Iterator[str], delimiter: str) -> "csv.Reader":
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)


def _doubled(block: str) -> str:
    """Respell the backslash escapes of a database dump as standard CSV."""
    return _BACKSLASHED.sub(lambda escape: '""' if escape[1] == '"' else "\\", block)
