"""Files of items or of users."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from penchant.domain.errors import InputError
from penchant.domain.records import Description
from penchant.files.attributes import read_column, read_object
from penchant.files.columns import id_problem
from penchant.files.layout import Columns
from penchant.files.names import ITEMS, USERS, is_flag, is_total
from penchant.files.numbers import AmbiguousError
from penchant.files.options import Progress, ReadOptions
from penchant.files.plausibility import remark_on_ids
from penchant.files.rows import distinct
from penchant.files.sheet import open_sheet
from penchant.files.summary import Summary, quoted
from penchant.files.table import FileTable
from penchant.files.typed_rows import spelled

Side = Literal["items", "users"]
KINDS = {"items": ITEMS, "users": USERS}
_FLAGS = {"": None} | dict.fromkeys(("1", "1.0", "true", "t", "yes", "y"), True)
_FLAGS |= dict.fromkeys(("0", "0.0", "false", "f", "no", "n"), False)


@dataclass(frozen=True, eq=False)
class DescriptionFile:
    descriptions: list[Description]  # one for each id: a later row adds to an earlier one
    summary: Summary


def read_descriptions(
    path: Path, side: Side, options: ReadOptions, progress: Progress | None = None
) -> DescriptionFile:
    """An empty cell says nothing, so it leaves a stored value as it is."""
    if options.wide:
        raise InputError("--wide is for a matrix of ratings")
    with open_sheet(path, options, 1, progress) as sheet:
        table = FileTable(sheet, KINDS[side], options)
        reader = _Reader(table, table.find_columns(), options)
        descriptions = reader.read()
        table.summary.refuse_bad_rows(skip=options.skip_bad_rows)
        return DescriptionFile(descriptions, table.summary)


class _Reader:
    def __init__(self, table: FileTable, layout: Columns, options: ReadOptions) -> None:
        self._summary, self._roles, self._id_role = table.summary, layout.roles, table.kind.required[0]
        self._lines: list[int] = []
        self._texts: dict[int, list[str]] = {
            n: [] for n in (*layout.roles.values(), *(n for _, n in layout.attributes))
        }
        names = Counter(name for name, _ in layout.attributes)
        for name, count in names.items():
            if count > 1 or (is_flag(name) and name.partition("=")[0] in names):
                raise InputError(f"two columns give the attribute {quoted(name)}; skip one with --columns")
        for rows in table.blocks():
            self._lines += rows.lines.tolist()
            for column, texts in self._texts.items():
                cells, codes = distinct(spelled(rows.values(column)))
                cleaned = [table.text(cell) for cell in cells]
                texts += map(cleaned.__getitem__, codes.tolist())
        self._flags = [(*name.partition("=")[::2], self._texts[n]) for name, n in layout.attributes if is_flag(name)]
        self._attributes = {
            name: self._read_attribute(name, self._texts[column], options)
            for name, column in layout.attributes
            if not is_flag(name)
        }
        self._summary.attributes |= {name: "list" for name, _, _ in self._flags}

    def read(self) -> list[Description]:
        found: dict[str, Description] = {}
        for row, line in enumerate(self._lines):
            try:
                new = self._describe(row)
            except InputError as error:
                self._reject(line, str(error))
                continue
            if old := found.get(new.id):
                hidden = old.hidden if new.hidden is None else new.hidden
                new = Description(new.id, {**old.attributes, **new.attributes}, new.title or old.title, hidden)
            found[new.id] = new
        ids = list(found)
        remark_on_ids(self._id_role, ids, self._summary)
        if ids and is_total(ids[-1]):
            self._summary.notes.append(f"The last row, {quoted(ids[-1])}, is taken like any other.")
        return list(found.values())

    def _read_attribute(self, name: str, texts: list[str], options: ReadOptions) -> list[Any]:
        try:
            kind, values = read_column(list(dict.fromkeys(texts)), options)
        except AmbiguousError as error:
            raise InputError(f"{self._summary.unit} {self._lines[texts.index(error.text)]}: {error}") from None
        self._summary.attributes[name] = kind
        return list(map(values.get, texts))

    def _describe(self, row: int) -> Description:
        cells = {role: self._texts[column][row] for role, column in self._roles.items()}
        if problem := id_problem(self._id_role, cells[self._id_role]):
            raise InputError(problem)
        attributes = {name: values[row] for name, values in self._attributes.items() if values[row] is not None}
        for name, member, texts in self._flags:
            if (flag := _read_flag(f"{name}={member}", texts[row])) is not None:
                attributes.setdefault(name, []).extend([member] * flag)
        if cells.get("attributes"):
            attributes |= read_object(cells["attributes"])
        if any("\0" in texts[row] for texts in self._texts.values()):
            raise InputError("a cell holds a NUL character")
        hidden = _read_flag("hidden", cells.get("hidden", ""))
        return Description(cells[self._id_role], attributes, cells.get("title") or None, hidden)

    def _reject(self, line: int, problem: str) -> None:
        self._summary.reject(np.array([line], np.int32), lambda _: problem)


def _read_flag(name: str, text: str) -> bool | None:
    if text.lower() not in _FLAGS:
        raise InputError(f"{quoted(name)} holds {quoted(text)}, not 0 or 1")
    return _FLAGS[text.lower()]
