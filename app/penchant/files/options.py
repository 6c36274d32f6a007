"""What a user may say about a file, where the file itself does not."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Self

from penchant.domain.scale import Scale

Progress = Callable[[float], None]  # is told the share done
DecimalMark = Literal["point", "comma"]
DateOrder = Literal["day-first", "month-first"]


@dataclass(frozen=True)
class ReadOptions:
    """Each field is the command-line option of that name. None leaves it to the reader."""

    columns: tuple[str, ...] | None = None
    header: bool | None = None
    scale: Scale | None = None
    wide: bool = False
    missing: str | None = None
    skip_bad_rows: bool = False
    dates: DateOrder | None = None
    decimal: DecimalMark | None = None
    delimiter: str | None = None
    encoding: str | None = None
    sheet: str | None = None

    def for_other_file(self, columns: tuple[str, ...] | None) -> Self:
        """Return the options for a file that comes with this one: spelled the same way, but laid out in its own."""
        return type(self)(columns, skip_bad_rows=self.skip_bad_rows, dates=self.dates, decimal=self.decimal)
