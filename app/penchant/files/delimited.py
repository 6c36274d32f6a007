"""Delimited text. Quoting is strict: a stray quote spoils its own line, and never swallows the ones after it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple, TextIO

import numpy as np
import pyarrow.compute as pc

from penchant.domain.errors import InputError
from penchant.files import limits
from penchant.files.names import is_known
from penchant.files.rows import Rows, Sheet, cells_of, numbers_of
from penchant.files.start import MAX_TITLE_ROWS

BLOCK = 1 << 21  # characters
SAMPLE = 1 << 16  # characters
SAMPLE_LINES = 200
DELIMITERS = {"::": "'::'", "\t": "tabs", ";": "semicolons", ",": "commas", "|": "'|'", " ": "spaces"}
MAX_REREAD = 2_000_000  # lines in a block, in search of the ends of quotes
_BACKSLASHED = re.compile(r'\\(["\\])')


class _Strict(csv.excel):
    skipinitialspace = True
    strict = True


class _Records(NamedTuple):
    rows: list[tuple[int, list[str]]]  # a broken row has no cells
    lines: int  # that those rows take up
    rest: str  # a row whose quote is still open

    def faults(self) -> int:
        return sum(not cells for _, cells in self.rows)


def read_delimited(text: TextIO, delimiter: str | None, least_width: int) -> Sheet:
    if delimiter is None:
        delimiter = _choose_delimiter(_next_block(text, SAMPLE, 1).lstrip("\ufeff\r\n"), least_width)
        text.seek(0)
    form = f"text separated by {DELIMITERS.get(delimiter, repr(delimiter))}"
    return Sheet(_blocks(text, delimiter), form, guarded=True)


def _choose_delimiter(block: str, least_width: int) -> str:
    """Return the delimiter that cuts the most lines to one width, unless only another shows a header."""
    sample = "".join(io.StringIO(block, newline="").readlines()[:SAMPLE_LINES])
    tables = {}
    # Titles hold spaces, so a file that may have a single column is never taken to be cut by them.
    for delimiter in [each for each in DELIMITERS if each in sample and (each != " " or least_width > 1)]:
        with suppress(InputError):  # under the wrong delimiter, a whole line may be one cell
            records, _ = _parse_either(sample, delimiter, 1, final=True)
            spans = np.diff([*(line for line, _ in records.rows), 1 + records.lines])
            lines_by_width = Counter[int]()
            for (_, cells), span in zip(records.rows, spans, strict=True):
                if len(cells) > 1:
                    lines_by_width[len(cells)] += int(span)
            for width, count in lines_by_width.most_common(1):
                tables[delimiter] = count, width, max(_known_names(cells) for _, cells in records.rows[:MAX_TITLE_ROWS])

    def merit(delimiter: str) -> tuple[int, ...]:
        count, width, names = tables[delimiter]
        usual = 2 * count >= max(count for count, _, _ in tables.values())
        header = usual and names >= min(least_width, 2)
        return header, usual and width >= least_width, delimiter != " ", count

    return max(tables, key=merit, default=",")


def _known_names(cells: list[str]) -> int:
    """Count the names in a row that is cut at the right places."""
    return sum(is_known(cell) for cell in cells[:100] if not re.search('[",;|]', cell)) if len(cells) > 1 else 0


def _blocks(text: TextIO, delimiter: str) -> Iterator[Rows]:
    line, rest, backslashed = 1, "", False
    while (fresh := _next_block(text, BLOCK, line, rest)) or rest:
        # Files that were joined have a byte-order mark in the middle too.
        block = fresh.removeprefix("\ufeff").replace("\n\ufeff", "\n")
        if not rest and not _has_quotes(block, delimiter) and not (backslashed and "\\" in block):
            rows = _split(block, delimiter, line)
            line += len(rows)
        else:
            if backslashed:
                records = _parse(rest + _doubled(block), delimiter, line, final=not fresh)
            else:
                records, backslashed = _parse_either(rest + block, delimiter, line, final=not fresh)
            rows, rest = Rows.of_lists(records.rows), records.rest
            if len(rest) > limits.MAX_LINE:
                raise limits.line_too_long(line + records.lines)
            line += records.lines
        yield rows


def _next_block(text: TextIO, size: int, line: int, before: str = "") -> str:
    """Read up to a line end."""
    block = text.read(size)
    start = max(block.rfind("\n"), block.rfind("\r")) + 1
    block += text.readline(limits.MAX_LINE + 2)
    if len(block[start:].rstrip("\r\n")) > limits.MAX_LINE:
        raise limits.line_too_long(line + len(re.findall(r"\r\n?|\n", before + block[:start])))
    return block


def _has_quotes(block: str, delimiter: str) -> bool:
    return '"' in block and len(delimiter) == 1  # files cut by `::` leave their titles unquoted


def _split(block: str, delimiter: str, line: int) -> Rows:
    """Cut text that has no quotes, which is several times as fast as parsing it."""
    if "\r" in block:
        block = block.replace("\r\n", "\n").replace("\r", "\n")
    lines = pc.split_pattern(cells_of([block.removesuffix("\n")]), "\n").values
    if delimiter == " ":
        cut = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines))
    else:
        cut = pc.split_pattern(lines, delimiter)
    return Rows.of(cut.values, np.diff(numbers_of(cut.offsets)), np.arange(line, line + len(lines)))


def _parse_either(block: str, delimiter: str, line: int, *, final: bool) -> tuple[_Records, bool]:
    """Parse standard CSV, unless backslash escapes break fewer rows. Return whether they do."""
    standard = _parse(block, delimiter, line, final=final)
    if '\\"' in block and standard.faults():
        backslashed = _parse(_doubled(block), delimiter, line, final=final)
        if backslashed.faults() < standard.faults():
            return backslashed, True
    return standard, False


def _parse(block: str, delimiter: str, line: int, *, final: bool) -> _Records:
    """Parse quoted text. After a broken row, start again on its second line."""
    lines = io.StringIO(block, newline="").readlines()
    if len(delimiter) > 1:
        return _Records([(line + n, each.split(delimiter)) for n, each in enumerate(lines)], len(lines), "")
    rows: list[tuple[int, list[str]]] = []
    done = reread = 0
    while done < len(lines):
        start = done
        reader = csv.reader(map(lines.__getitem__, range(start, len(lines))), _Strict, delimiter=delimiter)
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
            if reread > MAX_REREAD:
                raise InputError(f"line {line + done}: a quote is never closed, as on many other lines") from None
            rows.append((line + done, _parse_alone(lines[done], delimiter)))
            done += 1
    return _Records(rows, done, "".join(lines[done:]))


def _parse_alone(line: str, delimiter: str) -> list[str]:
    """Return the cells of a line that is not standard CSV but has only one reading, or else none."""
    tight = re.sub(rf'" +(?={re.escape(delimiter)}|[\r\n]|$)', '"', line)
    try:
        return next(csv.reader([tight], _Strict, delimiter=delimiter))
    except csv.Error:
        # Tabs and bars are often chosen so that nothing needs quoting, not even a title such as `"Up" Again`.
        unquoted = delimiter in "\t|" and line.count('"') % 2 == 0 and '\\"' not in line
        return line.split(delimiter) if unquoted else []


def _doubled(block: str) -> str:
    """Respell the backslash escapes of a database dump as standard CSV."""
    return _BACKSLASHED.sub(lambda escape: '""' if escape[1] == '"' else "\\", block)
