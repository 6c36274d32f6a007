"""Excel workbooks."""

import re
import zipfile
import zlib
from typing import IO

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from penchant.domain.errors import InputError
from penchant.files import limits
from penchant.files.rows import Sheet
from penchant.files.typed import in_blocks

_CELL_ADDRESS = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]+)(\d+)""")
_SHARED_TEXT = re.compile(rb"<(?:\w+:)?si\b")
_USE_OF_SHARED_TEXT = re.compile(rb"""\st\s*=\s*["']s["'][^<>]*>\s*<(?:\w+:)?v>(\d{1,9})""")


def read_workbook(file: IO[bytes], size: int, chosen: str | None) -> Sheet:
    try:
        _check_size(file, size)
        file.seek(0)
        book = CalamineWorkbook.from_filelike(file)
        if chosen is not None and chosen not in book.sheet_names:
            raise InputError(f"there is no sheet {chosen!r}; the sheets are {book.sheet_names}")
        visible = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
        sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in ([chosen] if chosen else visible)]
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"the xlsx file is damaged or cut short ({error})") from None
    # A single column is a page of notes, unless the book holds nothing else.
    tables = [sheet for sheet in sheets if sheet.width > 1] or [sheet for sheet in sheets if sheet.width]
    if not tables:
        raise InputError("the file is empty")
    if len(tables) > 1:
        raise InputError(f"the sheets {[sheet.name for sheet in tables]} each hold a table; choose one with --sheet")
    [sheet] = tables
    rows = enumerate(sheet.to_python(), (sheet.start or (0, 0))[0] + 1)
    return Sheet(in_blocks(rows), f"xlsx, sheet {sheet.name!r}", "row", guarded=True)


def _check_size(file: IO[bytes], size: int) -> None:
    """Measure what the parser would hold: each sheet as a full rectangle, and a shared text once for each use."""
    with zipfile.ZipFile(file) as archive:
        parts = archive.namelist()
        if "xl/workbook.xml" not in parts:
            raise InputError("this is a zip archive but not an xlsx workbook; unpack it first")
        unpacked = sum(part.file_size for part in archive.infolist())
        limits.check_expansion(size, unpacked)
        limits.check_document(unpacked, "CSV")
        shared = archive.read("xl/sharedStrings.xml") if "xl/sharedStrings.xml" in parts else b""
        lengths, cells = dict(enumerate(map(len, _SHARED_TEXT.split(shared)[1:]))), 0
        for xml in map(archive.read, parts):
            cells += _span(xml)
            limits.check_expansion(size, sum(lengths.get(int(use[1]), 0) for use in _USE_OF_SHARED_TEXT.finditer(xml)))
        if cells > limits.MAX_SHEET_CELLS:
            raise InputError(f"the workbook spans over {limits.MAX_SHEET_CELLS:,} cells, which is past the limit")


def _span(xml: bytes) -> int:
    height, columns = 0, set()
    for address in _CELL_ADDRESS.finditer(xml):
        height = max(height, int(address[2][:10]))
        columns.add(address[1])
    return height * max(map(_column_number, columns), default=0)


def _column_number(letters: bytes) -> int:
    return sum(int((letter - 64) * 26**place) for place, letter in enumerate(reversed(letters[:5].upper())))
