"""Times, as Unix time in any usual unit or as dates in the usual spellings. A time with no zone is in UTC."""

import re
from datetime import UTC, datetime
from functools import lru_cache
from math import nan

import numpy as np
import pyarrow as pa

from penchant.domain.arrays import Doubles
from penchant.files.numbers import BAD, NO_VALUE, number
from penchant.files.rows import Cells, Values, numbers_of
from penchant.files.typed_rows import as_doubles, is_number

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {name[:length]: n for n, name in enumerate(_MONTHS.split(), 1) for length in (3, 4, 9)}
_CLOCK = re.compile(
    r"(?:^|t|\s)(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))?\s*(?:([ap])\.?m\.?)?\s*(?:z|utc|gmt)?\s*"
    r"(?:([-+])(\d\d?):?(\d\d)?(?!\d))?(?:\s*utc|\s*\(.*\))?"
)
_FILLER = re.compile(r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(?:st|nd|rd|th)\b|\b(?:at|of)\b")
_TICKS = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}  # in a second
_TICKS_BY_SIZE = np.array([*_TICKS.values()], float)
_CALENDAR = (-62_135_596_800, 253_402_300_800)  # the years 1 to 9999
LARGEST = 1e20  # nanoseconds
MAX_SPELLING = 80  # characters


def cast_times(cells: Cells) -> Doubles | None:
    """Read cells that are all numbers or all ISO 8601 at once, or return None."""
    for kind in (pa.float64(), pa.timestamp("us"), pa.timestamp("us", "UTC")):
        try:
            cells[:1].cast(kind)  # failing on a whole column is slow
            return typed_times(cells.cast(kind))
        except pa.ArrowInvalid:
            continue
    return None


def typed_times(values: Values) -> Doubles | None:
    """Read numbers, dates or timestamps with no nulls at once, or return None if their spelling must decide."""
    if is_number(values):
        numbers = as_doubles(values)
        if not (np.abs(numbers) < LARGEST).all():
            return None
        like_dates = sum(
            ((numbers > 1900_01_00 * unit) & (numbers < 2100_00_00 * unit)).sum() for unit in (1, 1e4, 1e6)
        )
        return None if 2 * like_dates > len(numbers) else _in_seconds(numbers)
    stamps = values.cast(pa.timestamp("s")) if values.type == pa.date32() else values
    a_second = _TICKS[stamps.type.unit]
    seconds, ticks = np.divmod(numbers_of(stamps.view(pa.int64())), a_second)
    in_calendar = (seconds >= _CALENDAR[0]) & (seconds < _CALENDAR[1])
    return seconds + ticks / a_second if in_calendar.all() else None


def _in_seconds(values: Doubles) -> Doubles:
    """Tell seconds, milliseconds, microseconds and nanoseconds apart by size, which works from 1974 on."""
    magnitudes = np.abs(values)
    units = _TICKS_BY_SIZE[np.searchsorted([1e11, 1e14, 1e17], magnitudes, "right")]
    return np.where(magnitudes < LARGEST, values / units, BAD)


def read_time(text: str) -> tuple[float, float]:
    """Return the time read with the day first and with the month first. Most spellings give the same for both."""
    text = text.lower()
    if text in NO_VALUE:
        return nan, nan
    if len(text) > MAX_SPELLING:
        return BAD, BAD
    if compact := re.fullmatch(r"((?:19|20)\d\d)(\d\d)(\d\d)(?:t?(\d\d)(\d\d)(\d\d)?z?)?", text):
        date = read_time("{}-{}-{} {}:{}:{}".format(*compact.groups("00")))
        if date[0] != BAD:
            return date
    if (value := min(number(text, "point"), number(text, "comma"), key=abs)) != BAD:
        seconds = float(_in_seconds(np.array(value)))
        return seconds, seconds
    clock = _CLOCK.search(text)
    day_first, month_first = _read_date(f"{text[: clock.start()]} {text[clock.end() :]}" if clock else text)
    seconds = _seconds_into_day(clock) if clock else 0
    return day_first + seconds, month_first + seconds


def _seconds_into_day(clock: re.Match[str]) -> float:
    hours, minutes, seconds, half, sign, zone_hours, zone_minutes = clock.groups("")
    hour, minute, second = int(hours), int(minutes), float(seconds.replace(",", ".") or 0)
    if hour > (12 if half else 23) or minute > 59 or second >= 61:
        return BAD
    if half:
        hour = hour % 12 + 12 * (half == "p")
    zone = int(sign + "1") * (int(zone_hours or 0) * 60 + int(zone_minutes or 0))
    return (hour * 60 + minute - zone) * 60 + second


@lru_cache(1 << 14)
def _read_date(text: str) -> tuple[float, float]:
    parts = re.findall(r"[^-\s/.,]+", _FILLER.sub("", text))
    if len(parts) != 3:
        return BAD, BAD
    first, second, third = parts
    if len(first) == 4 and first.isdigit():
        return (_midnight(first, second, third),) * 2
    day_first, month_first = _midnight(third, second, first), _midnight(third, first, second)
    if first.isalpha() or second.isalpha():
        return (min(day_first, month_first),) * 2
    return day_first, month_first


def _midnight(year: str, month: str, day: str) -> float:
    try:
        century = {2: 1900 if year >= "69" else 2000, 4: 0}[len(year)]
        return datetime(century + int(year), _MONTH_NUMBERS.get(month) or int(month), int(day), tzinfo=UTC).timestamp()
    except (KeyError, ValueError, OverflowError):
        return BAD


def span(times: Doubles | None) -> list[str]:
    """Return the first and the last day, which show at a glance whether the times were understood."""
    if times is None or np.isnan(times).all():
        return []
    return [str(np.datetime64(int(end // 86_400), "D")) for end in (np.nanmin(times), np.nanmax(times))]
