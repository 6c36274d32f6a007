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
from typing import IO

import charset_normalizer
import numpy as np

from penchant.domain.errors import InputError
from penchant.files import limits
from penchant.files.delimited import read_delimited
from penchant.files.json_records import read_json
from penchant.files.options import Progress, ReadOptions
from penchant.files.parquet import read_parquet
from penchant.files.rows import Block, Sheet
from penchant.files.workbook import read_workbook

STANDARD_INPUT = Path("-")
ENCODINGS = {"utf_8": "UTF-8", "utf_16": "UTF-16", "cp1252": "Windows-1252"}
ENCODING_SAMPLE = 16_000_000  # bytes
_NOT_TEXT = (
    "this is not Parquet, xlsx, or text in UTF-8, Windows-1252 or UTF-16 with a byte-order mark; "
    "save it as one of those, or name its encoding with --encoding"
)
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
            sheet = _read(file, size, options, least_width, stack)

            def blocks() -> Iterator[Block]:
                for rows in sheet.blocks:
                    for line in rows.longer_than(limits.MAX_CELL):
                        raise limits.cell_too_long(f"{sheet.unit} {line}")
                    yield rows.take(rows.filled_from(0) | (rows.widths == 0))
                    if progress:
                        progress(file.tell() / size)

            yield replace(sheet, blocks=blocks())
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    except OSError as error:
        raise InputError(f"{name}: {error.strerror or error}") from None
    except UnicodeEncodeError:
        raise InputError(f"{name}: the text holds half of a surrogate pair, which is no character") from None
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


def _read(file: IO[bytes], size: int, options: ReadOptions, least_width: int, stack: ExitStack) -> Sheet:
    magic = _start(file, 5)
    if magic == b"PAR1\x15":
        return read_parquet(file, size)
    if magic.startswith(b"PK\x03\x04"):
        return read_workbook(file, size, options.sheet)
    encoding = options.encoding or _encoding_of(file)
    text = stack.enter_context(io.TextIOWrapper(file, encoding, newline=""))  # dropped, it would close the file
    start = text.read(4096)
    text.seek(0)
    if start.count("\0") > len(start) / 10:
        raise InputError(_NOT_TEXT)
    if _JSON_START.match(start.lstrip("\ufeff")) and not options.delimiter:
        sheet = read_json(text, size)
    else:
        sheet = read_delimited(text, options.delimiter, least_width)
    return replace(sheet, form=f"{sheet.form}, in {ENCODINGS.get(encoding, encoding)}")


def _encoding_of(file: IO[bytes]) -> str:
    sample = _start(file, ENCODING_SAMPLE)
    if len(sample) == ENCODING_SAMPLE:
        sample = sample[: (sample.rfind(b"\n") + 1) // 2 * 2]  # whole characters, of one byte or two
    # Ids are not prose: ranked by how much they look like it, valid UTF-8 can lose to Windows-1252.
    matches = charset_normalizer.from_bytes(
        sample, cp_isolation=[*ENCODINGS], threshold=np.inf, preemptive_behaviour=False
    )
    for encoding in ENCODINGS:
        if any(encoding in match.could_be_from_charset for match in matches):
            return encoding
    raise InputError(_NOT_TEXT)


def _start(file: IO[bytes], size: int) -> bytes:
    file.seek(0)
    start = file.read(size)
    file.seek(0)
    return start
