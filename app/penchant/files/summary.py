"""What was read from a file, and what was wrong with it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from penchant.domain.arrays import Indices
from penchant.domain.errors import InputError

EXAMPLES = 5


class BadRow(NamedTuple):
    line: int
    problem: str


@dataclass
class Summary:
    """Filled in as the file is read."""

    form: str
    unit: str  # what a row's number counts
    columns: dict[str, str] = field(default_factory=dict)  # where each role was found
    attributes: dict[str, str] = field(default_factory=dict)  # the type of each
    notes: list[str] = field(default_factory=list)  # what was assumed or left out
    read: int = 0
    unrated: int = 0
    bad: int = 0
    bad_rows: list[BadRow] = field(default_factory=list)  # the first few

    @property
    def taken(self) -> int:
        return self.read - self.unrated - self.bad

    def reject(self, lines: Indices, problem: Callable[[int], str]) -> None:
        """Count bad rows. `problem` says what is wrong with the nth of them."""
        self.bad += len(lines)
        self.bad_rows += (BadRow(int(line), problem(n)) for n, line in enumerate(lines[:EXAMPLES]))
        self.bad_rows = sorted(set(self.bad_rows))[:EXAMPLES]

    def refuse_bad_rows(self, *, skip: bool) -> None:
        if not self.bad or (skip and self.bad < self.read):
            return
        first, *others = self._problems()
        if self.bad == self.read > 1:
            raise InputError(
                f"{first}. No row can be read as {self.describe_columns()}; if that is wrong, say --columns"
            )
        more = f" ({self.bad:,} bad rows in all; next, {others[0]})" if others else ""
        raise InputError(f"{first}{more}. Correct the file, or say --skip-bad-rows to take the rest")

    def describe_columns(self) -> str:
        return ", ".join(f"{role} = {source}" for role, source in self.columns.items())

    def describe_attributes(self) -> str:
        return ", ".join(f"{quoted(name)} ({kind})" for name, kind in self.attributes.items())

    def as_document(self) -> dict[str, Any]:
        return {
            "unrated": self.unrated,
            "skipped": self.bad,
            "bad_rows": [row._asdict() for row in self.bad_rows],
            "format": self.form,
            "columns": self.columns,
            "attributes": self.attributes,
            "notes": self.notes,
        }

    def remarks(self) -> list[str]:
        """Return all that a user would not take for granted."""
        unrated = [f"Rows with no rating, left out: {self.unrated:,}."] if self.unrated else []
        bad = [f"Bad rows, skipped: {self.bad:,}.", *(f"  {each}" for each in self._problems())] if self.bad else []
        return [*self.notes, *unrated, *bad]

    def _problems(self) -> list[str]:
        return [f"{self.unit} {line}: {problem}" for line, problem in self.bad_rows]


def quoted(text: str) -> str:
    """Return a user's text as it is safe to show: short, and with no control characters."""
    return repr(text if len(text) <= 40 else text[:40] + "...")
