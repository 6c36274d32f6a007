"""A matrix with a row for each user and a column for each item."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from penchant.domain.arrays import Doubles, Indices
from penchant.domain.errors import InputError
from penchant.files.columns import has_value
from penchant.files.names import RATINGS, is_total
from penchant.files.numbers import is_number
from penchant.files.options import ReadOptions
from penchant.files.rows import Cells, cells_of, pick
from penchant.files.summary import quoted
from penchant.files.table import FileTable


def melt(table: FileTable, options: ReadOptions) -> Iterator[tuple[dict[str, Cells], Indices]]:
    """Yield the user, item and rating of each filled cell, and its line."""
    labelled = table.names is not None
    items = _item_ids(table, options) if labelled else [str(n + 1) for n in range(table.width)]
    table.width = labelled + len(items)
    sources = ("the first column", "the header") if labelled else ("the row's number", "the column's number")
    table.summary.columns = dict(zip(("user", "item", "rating"), (*sources, "each filled cell"), strict=True))
    item_cells, rows_done = cells_of(items), 0
    for block in table.blocks():
        rows = block.as_text()
        users = rows.values(0) if labelled else cells_of(str(rows_done + n + 1) for n in range(len(rows)))
        cells = pick(rows.cells, (rows.starts[:, None] + np.arange(labelled, table.width)).ravel())
        filled = np.flatnonzero(has_value(cells, options.missing))
        row, column = np.divmod(filled, len(items))
        rows_done += len(rows)
        table.summary.read += len(filled) - len(rows)
        if len(filled):
            found = {"user": pick(users, row), "item": pick(item_cells, column), "rating": pick(cells, filled)}
            yield found, rows.lines[row]


def _item_ids(table: FileTable, options: ReadOptions) -> list[str]:
    corner, *items = names = table.header or [""]
    if table.head and all(len(row.cells) == len(names) + 1 for row in table.head) and corner:
        items = list(names)  # R leaves the corner out
    elif is_number(corner) and options.header is None:
        raise InputError(
            f"the matrix starts with the number {quoted(corner)}; say --header if its first row and column hold ids, "
            "or --no-header if it holds only ratings"
        )
    while items and not items[-1]:
        items.pop()
    if not items or {"item", "rating"} <= {*map(RATINGS.role_of, items)}:
        raise InputError("this is not a matrix with a column for each item; leave out --wide")
    [(item, count)] = Counter(items).most_common(1)
    if count > 1:
        raise InputError(f"{count} columns of the matrix are headed {quoted(item)}")
    return items


def check_for_totals(user_ids: list[str], item_ids: list[str]) -> None:
    for side, ids in (("row", user_ids), ("column", item_ids)):
        if ids and is_total(ids[-1]):
            raise InputError(f"the last {side}, {quoted(ids[-1])}, seems to sum up the others; delete or rename it")


def check_for_filler(ratings: Doubles) -> None:
    """Refuse a matrix whose gaps seem to be filled with a number, which would be taken for a rating."""
    ratings = ratings[np.isfinite(ratings)]
    for filler in (0, -1, 99, -99, 999, -999):
        others = ratings[ratings != filler]
        apart = 0 < len(others) < len(ratings) and not others.min() < filler < others.max()
        if apart and (filler != 99 or others.max() < 50):
            raise InputError(
                f"{len(ratings) - len(others):,} cells hold {filler}; say --missing {filler} if that means no rating, "
                "or --missing '' if it is one"
            )
