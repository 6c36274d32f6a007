"""JSON and JSON Lines. They are read with the standard library, which keeps every digit of a 20-digit id."""

import json
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any, TextIO

from penchant.domain.errors import InputError
from penchant.files import limits
from penchant.files.rows import Sheet
from penchant.files.typed import in_blocks


def read_json(text: TextIO, size: int) -> Sheet:
    first = list(islice(_lines(text, strict=False), 20))
    values = [_loads(line) for _, line in first]
    whole_lines = sum(isinstance(value, dict | list) for value in values)
    if len(values) > 1 and (values[0] is not None or (first[0][1][0] == "{" and 2 * whole_lines > len(values))):
        return _records(lambda: ((number, _loads(line)) for number, line in _lines(text)), "JSON Lines", "line")
    limits.check_document(size, "JSON Lines")
    text.seek(0)
    try:
        records = _unwrapped(json.loads(text.read().lstrip("\ufeff")))
    except UnicodeError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(f"the JSON is not valid: {error}") from None
    return _records(lambda: enumerate(records, 1), "JSON", "record")


def _lines(text: TextIO, *, strict: bool = True) -> Iterator[tuple[int, str]]:
    text.seek(0)
    for number, line in enumerate(iter(lambda: text.readline(limits.MAX_LINE + 2), ""), 1):
        if strict and len(line.rstrip("\r\n")) > limits.MAX_LINE:
            raise limits.line_too_long(number)
        if content := line.strip("\ufeff \t\r\n"):
            yield number, content


def _loads(line: str) -> Any:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None


def _unwrapped(document: Any) -> list[Any]:
    """Return the records of a list, of an object around one, or of a table by columns as pandas writes it."""
    if isinstance(document, list):
        return document
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return [document["columns"], *document["data"]]
    tables = [value for value in document.values() if isinstance(value, list) and value and isinstance(value[0], dict)]
    if len(tables) > 1:
        raise InputError("the JSON holds several lists of records; save each in a file of its own")
    if tables:
        return tables[0]
    if all(isinstance(value, list) for value in document.values()):
        if len({len(value) for value in document.values()}) > 1:
            raise InputError("the lists in the JSON differ in length, so they are not the columns of a table")
        return [dict(zip(document, values, strict=True)) for values in zip(*document.values(), strict=True)]
    if all(isinstance(value, dict) for value in document.values()):
        records: dict[str, dict[str, Any]] = {}
        for name, column in document.items():
            for label, value in column.items():
                records.setdefault(label, {})[name] = value
        return list(records.values())
    return [document]


def _records(records: Callable[[], Iterable[tuple[int, Any]]], form: str, unit: str) -> Sheet:
    """Make a table of objects or of lists. The records are read twice, since the last may bring a new key."""
    keys: dict[str, Any] = {}
    for _, record in records():
        if isinstance(record, dict):
            keys.update(record)
            if len(keys) > limits.MAX_COLUMNS:
                raise InputError(
                    f"the records have over {limits.MAX_COLUMNS:,} different keys, which is past the limit"
                )
    if not keys:
        lists = ((number, record or [""] if isinstance(record, list) else []) for number, record in records())
        return Sheet(in_blocks(lists), form, unit)
    rows = ((number, map(record.get, keys) if isinstance(record, dict) else []) for number, record in records())
    return Sheet(in_blocks(chain([(0, keys)], rows)), form, unit, named=True)
