"""Where the table starts in a file, and whether it has a header."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from penchant.files.names import CIL_CELL, Kind, plain
from penchant.files.numbers import NO_VALUE, is_number
from penchant.files.options import ReadOptions
from penchant.files.rows import Row

MAX_TITLE_ROWS = 50


def usual_width(rows: Sequence[Row]) -> int:
    """Return the commonest width, and of two such the one that comes first. Titles have no say."""
    widths = [len(row.cells) for row in rows if _filled(row) > 1] or [len(row.cells) for row in rows]
    return Counter(widths).most_common(1)[0][0]


def find_start(head: list[Row], kind: Kind, options: ReadOptions) -> tuple[int, bool]:
    """Return which of a file's first rows starts the table, and whether it is a header."""
    width = usual_width(head)
    if options.header is not False and not options.wide:
        for index, row in enumerate(head[:MAX_TITLE_ROWS]):
            if _names_columns(head[index:], width, kind, options.columns or ()):
                return index, True
            if len(row.cells) == width and _may_be_data(row, kind):
                break
    start = next((index for index, row in enumerate(head) if not _is_title(row, width)), 0)
    if options.header is not None or options.wide:
        return start, options.header is not False
    return start, _differs_from_rows_below(head[start], head[start + 1 :])


def _filled(row: Row) -> int:
    return sum(map(bool, row.cells))


def _may_be_data(row: Row, kind: Kind) -> bool:
    if kind.usual_order:
        return _filled(row) >= min(len(row.cells), 3) and any(map(is_number, row.cells))
    return _filled(row) > max(len(row.cells) / 2, 1)


def _names_columns(rows: list[Row], width: int, kind: Kind, given: Sequence[str]) -> bool:
    """Tell whether the first row is a header of names that are known, or that --columns asks for."""
    row, *below = rows
    wanted = {name.casefold() for name in kind.chosen_names(given).values()}
    if wanted and wanted <= {cell.casefold() for cell in row.cells}:
        return True
    roles = {*map(kind.role_of, row.cells)} - {None}
    if kind.usual_order:
        return {*kind.required} <= roles or (len(roles) >= 2 and not any(map(is_number, row.cells)))
    if kind.required[0] not in roles or (_filled(row) == 1 and width > 1):
        return False
    # `book` may head the ids, but it may as well be the first item's category.
    return any(plain(cell).endswith(("id", kind.required[0])) for cell in row.cells) or not _recurs(row, below)


def _is_title(row: Row, width: int) -> bool:
    text = "".join(row.cells)
    if text.startswith(("#", "%")) and not any(map(is_number, row.cells[1:])) and len(row.cells) != width:
        return True
    return width > 1 and _filled(row) == 1 and not is_number(text) and not re.match(CIL_CELL, text)


def _differs_from_rows_below(row: Row, below: list[Row]) -> bool:
    """Tell a header of unknown names: it has words where the rows have numbers, and none of them comes again."""
    if [cell for cell in row.cells if cell] == [*map(str, range(_filled(row)))] and len(row.cells) > 3:
        return True  # as pandas labels columns that have no names
    if any(is_number(cell) or re.match(CIL_CELL, cell) for cell in row.cells):
        return False
    return not _recurs(row, below) and any(
        2 * sum(bool(re.search(r"\d", each)) for each in column) > len(column) for _, column in _over(row, below)
    )


def _recurs(row: Row, below: list[Row]) -> bool:
    return any(_shape(cell) in map(_shape, column) for cell, column in _over(row, below))


def _over(row: Row, below: list[Row]) -> Iterator[tuple[str, list[str]]]:
    """Yield each filled cell of a row with the cells below it."""
    for n, cell in enumerate(row.cells):
        if cell.lower() not in NO_VALUE:
            yield cell, [each.cells[n] for each in below if n < len(each.cells)]


def _shape(cell: str) -> str:
    """Return what `u17` and `u204` have in common."""
    return re.sub(r"\d+", "0", cell)
