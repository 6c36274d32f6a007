"""JSON, JSON Lines, Parquet and xlsx, with their typed values spelled as text."""

import json
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, zip_longest
from typing import IO, Any, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from penchant.domain.errors import InputError
from penchant.files import limits
from penchant.files.rows import Cells, Rows, Sheet, cells_of, pick

BLOCK_CELLS = 200_000
MAX_KEYS = 1_000  # every record becomes a row with a cell for each
_CELL_ADDRESS = re.compile(rb"""\sr=["']([A-Za-z]+)(\d+)""")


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


def _in_blocks(rows: Iterable[tuple[int, Iterable[object]]]) -> Iterator[Rows]:
    block, size = [], 0
    for line, values in rows:
        cells = [spell(value) for value in values]
        block.append((line, cells))
        size += len(cells) + sum(map(len, cells)) // 64
        if size > BLOCK_CELLS:
            yield Rows.of_lists(block)
            block, size = [], 0
    yield Rows.of_lists(block)


# JSON is read with the standard library, which keeps every digit of a 20-digit id.


def read_json(text: TextIO, size: int) -> Sheet:
    first = [line for line, _ in zip(_lines(text, strict=False), range(20), strict=False)]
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
        return [dict(zip(document, values, strict=True)) for values in zip_longest(*document.values())]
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
            if len(keys) > MAX_KEYS:
                raise InputError(f"the records have over {MAX_KEYS:,} different keys, which is past the limit")
    if not keys:
        lists = ((number, record or [""] if isinstance(record, list) else []) for number, record in records())
        return Sheet(_in_blocks(lists), form, unit)
    rows = ((number, map(record.get, keys) if isinstance(record, dict) else []) for number, record in records())
    return Sheet(_in_blocks(chain([(0, keys)], rows)), form, unit, named=True)


def read_parquet(file: IO[bytes], size: int) -> Sheet:
    import pyarrow.parquet as pq

    def blocks() -> Iterator[Rows]:
        try:
            metadata = pq.read_metadata(file)
            groups = map(metadata.row_group, range(metadata.num_row_groups))
            limits.check_expansion(size, max(metadata.num_rows, sum(group.total_byte_size for group in groups)))
            # Text stays coded until its size is known: a value that repeats is stored only once.
            parquet = pq.ParquetFile(file, read_dictionary=range(metadata.num_columns), pre_buffer=False)
            names = parquet.schema_arrow.names
            yield Rows.of_lists([(0, names)])
            done = 0
            for batch in parquet.iter_batches(BLOCK_CELLS // len(names) + 1, use_threads=False):
                count, width = batch.num_rows, len(names)
                limits.check_expansion(size, sum(map(_text_size, batch.columns)))
                by_column = pa.concat_arrays([_spelled(column) for column in batch.columns])
                cells = pick(by_column, np.arange(count * width).reshape(width, count).T.ravel())
                yield Rows.of(cells, np.full(count, width), np.arange(done, done + count) + 1)
                done += count
        except pa.ArrowException as error:
            raise InputError(f"the Parquet file is damaged or cut short ({error})") from None

    return Sheet(blocks(), "Parquet", "row", named=True)


def _text_size(column: Any) -> int:
    if pa.types.is_struct(column.type):
        return sum(map(_text_size, column.flatten()))
    if pa.types.is_list(column.type) or pa.types.is_large_list(column.type):
        return _text_size(column.flatten())
    if pa.types.is_dictionary(column.type) and column.type.value_type in (pa.string(), pa.binary()):
        return int(pc.sum(pc.binary_length(column.dictionary).take(column.indices), min_count=0).as_py())
    return int(column.nbytes)


def _spelled(column: Any) -> Cells:
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    kind = column.type
    if pa.types.is_timestamp(kind):
        column = column.cast(pa.timestamp(kind.unit))  # in UTC
    elif kind == pa.float32():  # by its shortest spelling, so that 3.7 does not become 3.7000000477
        return _spelled(column.cast(pa.string()).cast(pa.float64()))
    elif not (pa.types.is_integer(kind) or pa.types.is_string(kind)):
        if pa.types.is_floating(kind):
            coded = column.cast(pa.float64()).dictionary_encode(null_encoding="encode")
            return cells_of(map(spell, coded.dictionary.to_pylist())).take(coded.indices)
        return cells_of(map(spell, column.to_pylist()))
    return column.cast(pa.string()).fill_null("")


def read_workbook(file: IO[bytes], size: int, chosen: str | None) -> Sheet:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        _check_workbook(file, size)
        file.seek(0)
        book = CalamineWorkbook.from_filelike(file)
        if chosen is not None and chosen not in book.sheet_names:
            raise InputError(f"there is no sheet {chosen!r}; the sheets are {book.sheet_names}")
        visible = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
        names = [chosen] if chosen else [name for name in visible if book.get_sheet_by_name(name).height > 0]
        if len(names) > 1:
            raise InputError(f"the sheets {names} all hold data; choose one with --sheet")
        if not names:
            raise InputError("the file is empty")
        sheet = book.get_sheet_by_name(names[0])
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"the xlsx file is damaged or cut short ({error})") from None
    rows = enumerate(sheet.to_python(), (sheet.start or (0, 0))[0] + 1)
    return Sheet(_in_blocks(rows), f"xlsx, sheet {names[0]!r}", "row", guarded=True)


def _check_workbook(file: IO[bytes], size: int) -> None:
    with zipfile.ZipFile(file) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError("this is a zip archive but not an xlsx workbook; unpack it first")
        unpacked = sum(member.file_size for member in archive.infolist())
        limits.check_expansion(size, unpacked)
        limits.check_document(unpacked, "CSV")
        for member in archive.namelist():
            height, letters = 0, set()
            for address in _CELL_ADDRESS.finditer(archive.read(member)):
                height = max(height, int(address[2][:10]))
                letters.add(address[1])
            if height * max(map(_column_number, letters), default=0) > limits.MAX_SHEET_CELLS:
                raise InputError(f"a sheet spans over {limits.MAX_SHEET_CELLS:,} cells, which is past the limit")


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters[:5].upper())))
