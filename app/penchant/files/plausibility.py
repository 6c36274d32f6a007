"""Whether the values of a column can be what the column is taken for."""

import re
from itertools import islice

import numpy as np

from penchant.domain.arrays import Doubles, Mask
from penchant.domain.errors import InputError
from penchant.domain.scale import FEW_RATINGS, USUAL_SCALES
from penchant.files.names import INTERACTIONS, PAIRS, RATINGS, plain
from penchant.files.numbers import NO_VALUE, read_numbers
from penchant.files.options import ReadOptions
from penchant.files.summary import Summary, quoted
from penchant.files.table import FileTable
from penchant.files.times import read_time

EARLY_TIME = 1e8  # 1973, in Unix seconds
HIGHEST_RATING = 100  # that is believed of a column with no name
SPREADSHEET_DAYS = (25_569, 73_051)  # 1970 to 2100, counted from 1900
_THIRD_IS_TIMES = "the third looks like times"
_SAVED_AS_NUMBER = re.compile(r"\d+[.,]0+|\d[.,]\d+[eE]\+\d+")


def check_order(table: FileTable, first: int, options: ReadOptions, values: Doubles, times: Doubles) -> None:
    """Refuse a file that does not seem to have the usual order of columns from column `first` on."""
    kind = table.kind
    if doubt := _doubt(table, first, options, values[np.isfinite(values)], times):
        usual = ",".join(kind.usual_order[: len(table.summary.columns)])
        if kind is INTERACTIONS and doubt == _THIRD_IS_TIMES:
            usual = "user,item,time"
        no_ratings = ", or import --kind interactions if there are no ratings" if kind is RATINGS else ""
        raise InputError(
            f"the columns have no known names, and {doubt}; say which is which, as in --columns {usual} "
            f"(- skips one){no_ratings}"
        )


def _doubt(table: FileTable, first: int, options: ReadOptions, values: Doubles, times: Doubles) -> str | None:
    kind = table.kind
    user, item, third, fourth = (
        [row.cells[column] for row in table.head if column < len(row.cells) and row.cells[column]]
        for column in range(first, first + 4)
    )
    for place, cells in (("first", user), ("second", item)):
        if _mostly([_looks_like_time(cell) and not cell.isdigit() for cell in cells]):
            return f"the {place} looks like times, not ids"
        if _like_ratings(cells) and any(re.search(r"[.,]\d*[1-9]", cell) for cell in cells):
            return f"the {place} looks like ratings, not ids"
    on_given_scale = kind is RATINGS and options.scale is not None and _mostly(options.scale.holds(values), 0.9)
    if not on_given_scale and _mostly([_looks_like_time(cell) for cell in third]) and kind is not PAIRS:
        return _THIRD_IS_TIMES
    if kind is RATINGS and not on_given_scale and not _mostly(USUAL_SCALES[-1].holds(values), 0.9):
        large = _mostly(values > HIGHEST_RATING, 0.01) and (values > HIGHEST_RATING).sum() > 1
        rival = len(table.head) > FEW_RATINGS and any(
            _like_ratings(cells) and _unsorted(cells) for cells in (user, item)
        )
        if len(values) and (values % 1 == 0).all() and (large or rival or _mostly(values > HIGHEST_RATING)):
            return "the third looks like ids, not ratings"
    if _mostly(np.isinf(times)):
        return "the fourth does not hold times"
    if len(times) and _like_ratings(fourth) and np.nanmax(times) <= USUAL_SCALES[-1].high:
        return "the fourth looks like ratings, not times"
    return None


def _mostly(flags: list[bool] | Mask, share: float = 0.5) -> bool:
    return bool(np.sum(flags) > share * len(flags))


def _looks_like_time(cell: str) -> bool:
    return EARLY_TIME < min(read_time(cell)) < np.inf


def _like_ratings(cells: list[str]) -> bool:
    numbers = np.array(read_numbers([cell.replace(",", ".") for cell in cells], "point"))
    return len(cells) > 0 and bool(USUAL_SCALES[-1].holds(numbers).all())


def _unsorted(cells: list[str]) -> bool:
    """The first rows of a file in order of its ids have small ones too."""
    return cells != sorted(cells, key=lambda cell: (len(cell), cell))


def remark_on_ids(role: str, ids: list[str], summary: Summary) -> None:
    """Point out ids that seem damaged. They are kept as they are."""
    for cause, suspects in (
        ("looks as if it was saved as a number", filter(_SAVED_AS_NUMBER.fullmatch, ids[:100])),
        ("may mean that there is none, but is taken as an id", (name for name in ids if name.lower() in NO_VALUE)),
        ("has a line break, so a quote may be out of place", (name for name in ids if "\n" in name)),
    ):
        summary.notes += (f"The {role} {quoted(name)} {cause}." for name in islice(suspects, 1))


def no_id_in_common(side: str, other: str) -> str:
    return f"None of these {side} is in {other}. If some should be, check the column of ids and their spelling."


def check_for_codes(ratings: Doubles, summary: Summary) -> None:
    """Refuse ratings among which one number, well apart from the others, seems to stand for no rating."""
    for code in (-1, 99, -99, 999, -999):
        if count := int((ratings == code).sum()):
            others = np.unique(ratings[ratings != code])
            if len(others) > 2 and others[-1] <= 10 and others[0] >= (1 if code == -1 else -10):
                raise InputError(
                    f"{count:,} ratings are {code}, and the rest {others[0]:g} to {others[-1]:g}; "
                    f"say --missing {code} if that means no rating, or --scale MIN MAX if it is one"
                )
    if len(ratings) > FEW_RATINGS and _mostly(ratings == 0, 0.3) and ratings.min() == 0 and ratings.max() > 2:
        summary.notes.append("Many ratings are 0. If that means no rating, say --missing 0.")


def remark_on_times(times: Doubles, summary: Summary) -> None:
    if _mostly(np.abs(times) < EARLY_TIME):
        summary.notes.append("The times are too small to be Unix time: their order counts, but not their dates.")


def from_spreadsheet_days(times: Doubles, summary: Summary) -> Doubles:
    """Turn a column of dates that lost its format, and shows as numbers such as 45292, into Unix seconds."""
    first, last = SPREADSHEET_DAYS
    may_be_seconds = plain(summary.columns["time"]).startswith(("time", "ts", "unix", "epoch", "column"))
    if may_be_seconds or not _mostly((times > first) & (times < last)):
        return times
    summary.notes.append("The dates are numbers of days, as a spreadsheet counts them.")
    return np.where((times > first) & (times < last), np.round((times - first) * 86_400), times)
