"""The values of formats that have types, spelled as text."""

import json
from collections.abc import Iterable, Iterator

from penchant.files.rows import Rows

BLOCK_CELLS = 200_000


def spell(value: object) -> str:
    """Return a typed value as the text that a delimited file would hold."""
    if isinstance(value, str):
        return value
    if value is None or value != value:
        return ""
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) < 2**53 else repr(value)
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return str(value)


def in_blocks(rows: Iterable[tuple[int, Iterable[object]]]) -> Iterator[Rows]:
    block, size = [], 0
    for line, values in rows:
        cells = [spell(value) for value in values]
        block.append((line, cells))
        size += len(cells) + sum(map(len, cells)) // 64
        if size > BLOCK_CELLS:
            yield Rows.of_lists(block)
            block, size = [], 0
    yield Rows.of_lists(block)
