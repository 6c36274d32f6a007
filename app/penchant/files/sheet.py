"""Opening a file, whatever its format. The content decides, never the name."""

import gzip
import io
import re
import shutil
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, TextIO

import charset_normalizer
import numpy as np
import pyarrow.compute as pc

from penchant.domain.errors import InputError
from penchant.files import limits
from penchant.files.delimited import read_delimited
from penchant.files.documents import read_json, read_parquet, read_workbook
from penchant.files.options import Progress, ReadOptions
from penchant.files.rows import Rows, Sheet, sizes

STANDARD_INPUT = Path("-")
ENCODING_SAMPLE = 16_000_000  # bytes
_JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*([\[\]{"]|[-\d.]+\s*,))')


@contextmanager
def open_sheet(path: Path, options: ReadOptions, least_width: int, progress: Progress | None) -> Iterator[Sheet]:
    """Yield the file's rows, less the empty ones. An `InputError` from the block gets the file's name."""
    name = "standard input" if path == STANDARD_INPUT else str(path)
    try:
        with ExitStack() as stack:
            file = _unpacked(
                sys.stdin.buffer if path == STANDARD_INPUT else stack.enter_context(path.open("rb")), stack
            )
            size = file.seek(0, io.SEEK_END)
            sheet = _read(file, size, options, least_width)

            def blocks() -> Iterator[Rows]:
                for rows in sheet.blocks:
                    _check_cells(rows, sheet.unit)
                    yield rows.take(rows.filled_from(0) | (rows.widths == 0))
                    if progress:
                        progress(file.tell() / size)

            yield replace(sheet, blocks=blocks())
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    except OSError as error:
        raise InputError(f"{name}: {error.strerror or error}") from None
    except UnicodeError as error:
        raise InputError(f"{name}: the text cannot be read ({error}); name its encoding with --encoding") from None


def _unpacked(file: IO[bytes], stack: ExitStack) -> IO[bytes]:
    """Return the content as a plain file that can be read more than once."""
    if not file.seekable():
        pipe, file = file, stack.enter_context(TemporaryFile())  # noqa: SIM115
        shutil.copyfileobj(pipe, file)
    if _start(file, 2) != b"\x1f\x8b":
        return file
    plain = stack.enter_context(TemporaryFile())  # noqa: SIM115
    try:
        with gzip.open(file) as packed:
            while plain.write(packed.read(1 << 20)):
                limits.check_expansion(file.tell(), plain.tell())
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"the gzip file is damaged or cut short ({error})") from None
    return plain


def _read(file: IO[bytes], size: int, options: ReadOptions, least_width: int) -> Sheet:
    magic = _start(file, 5)
    if magic == b"PAR1\x15":
        return read_parquet(file, size)
    if magic.startswith(b"PK\x03\x04"):
        return read_workbook(file, size, options.sheet)
    text = _decoded(file, options.encoding)
    start = text.read(4096)
    text.seek(0)
    if "\0" in start:
        raise InputError(
            "this is not delimited text, JSON, Parquet or xlsx; if it is UTF-16 with no byte-order mark, "
            "say --encoding utf-16-le"
        )
    if _JSON_START.match(start.lstrip("\ufeff")) and not options.delimiter:
        return read_json(text, size)
    return read_delimited(text, options.delimiter, least_width)


def _decoded(file: IO[bytes], encoding: str | None) -> TextIO:
    sample = _start(file, ENCODING_SAMPLE)
    if len(sample) == ENCODING_SAMPLE:
        sample = sample[: (sample.rfind(b"\n") + 1) // 2 * 2]  # whole characters, of one byte or two
    known = [encoding] if encoding else ["utf_8", "utf_16", "cp1252"]
    # Ids are not prose, so no threshold of plausibility applies.
    match = charset_normalizer.from_bytes(sample, cp_isolation=known, threshold=np.inf).best()
    if match is None:
        raise UnicodeError(f"it is not {encoding or 'UTF-8, UTF-16 or Windows-1252'}")
    return io.TextIOWrapper(file, match.encoding, newline="")


def _start(file: IO[bytes], size: int) -> bytes:
    file.seek(0)
    start = file.read(size)
    file.seek(0)
    return start


def _check_cells(rows: Rows, unit: str) -> None:
    if sizes(rows.cells).max(initial=0) > limits.MAX_CELL:
        for cell in np.flatnonzero(pc.utf8_length(rows.cells).to_numpy() > limits.MAX_CELL):
            raise limits.cell_too_long(f"{unit} {rows.lines[np.searchsorted(rows.starts, cell, 'right') - 1]}")
