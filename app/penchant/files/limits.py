"""How large the parts of a file may be, so that a small file cannot ask for unbounded memory."""

from penchant.domain.errors import InputError

MAX_CELL = 131_072  # characters; also the limit of the csv module
MAX_LINE = 4_000_000  # characters
MAX_ROWS = 2_000_000_000  # their numbers fit in 32 bits
MAX_COLUMNS = 2_000  # but for a wide matrix
MAX_DOCUMENT = 256_000_000  # bytes of a format that is parsed whole: JSON, or the XML of a workbook
MAX_SHEET_CELLS = 20_000_000  # a worksheet is held as one rectangle, empty cells included
MAX_EXPANSION = 100  # times the compressed size
SMALL_ENOUGH = 32_000_000  # bytes, at any expansion


def check_expansion(packed: int, unpacked: int) -> None:
    if unpacked > max(SMALL_ENOUGH, MAX_EXPANSION * packed):
        raise InputError(
            f"the file unpacks to over {MAX_EXPANSION} times its size, which is past the limit; "
            "if it is genuine, import it as uncompressed text"
        )


def check_rows(count: int) -> None:
    if count > MAX_ROWS:
        raise InputError(f"the file is past the limit of {MAX_ROWS:,} rows; split it")


def check_document(size: int, instead: str) -> None:
    if size > MAX_DOCUMENT:
        raise InputError(f"the document is past the limit of {MAX_DOCUMENT // 1_000_000} MB; save it as {instead}")


def line_too_long(line: int) -> InputError:
    return InputError(f"line {line} is past the limit of {MAX_LINE:,} characters")


def cell_too_long(where: str) -> InputError:
    return InputError(f"{where} has a cell past the limit of {MAX_CELL:,} characters")
