"""Writing tables as CSV or Parquet, in the form that the readers take."""

import gzip
import secrets
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from os import fsync
from pathlib import Path
from typing import IO, Any, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from penchant.domain.arrays import Doubles
from penchant.domain.errors import InputError
from penchant.domain.events import Table
from penchant.files.events import EventFile
from penchant.files.guard import RUNNABLE
from penchant.files.rows import sizes

STANDARD_OUTPUT = Path("-")
BLOCK_ROWS = 100_000
TEXT, NUMBER = pa.string(), pa.float64()


def is_parquet(path: Path) -> bool:
    return path.suffix.lower() in (".parquet", ".pq")


def write_table(path: Path, columns: dict[str, Any], blocks: Iterable[list[Any]]) -> int:
    """Write blocks of columns, which have these names and Arrow types. Return the number of rows."""
    if {suffix.lower() for suffix in path.suffixes[-2:]} & {".json", ".jsonl", ".xlsx", ".tsv"}:
        raise InputError(f"{path}: the output is CSV, or Parquet under a name that ends in .parquet")
    schema, count = pa.schema(columns), 0
    batches = (
        pa.record_batch(
            [pa.array(each, kind, from_pandas=True) for each, kind in zip(block, schema.types, strict=True)], schema
        )
        for block in blocks
    )
    with _replacing(path) as file:
        if is_parquet(path):
            import pyarrow.parquet as pq

            with pq.ParquetWriter(file, schema) as writer:
                for batch in batches:
                    writer.write_batch(batch)
                    count += batch.num_rows
        else:
            _write_lines(file, [pa.array([name]) for name in columns])
            for batch in batches:
                _write_lines(file, batch.columns)
                count += batch.num_rows
    return count


def named_pairs(table: Table) -> list[Any]:
    """Return a column of each row's user, and one of its item."""
    sides = (table.user_ids, table.events.users), (table.item_ids, table.events.items)
    return [pa.DictionaryArray.from_arrays(numbers, pa.array(ids, TEXT)) for ids, numbers in sides]


def write_predictions(path: Path, pairs: EventFile, predictions: Doubles) -> None:
    """Write a prediction for each row of a file, in its order and with its way of naming pairs."""
    named = named_pairs(pairs.table)

    def blocks() -> Iterator[list[Any]]:
        for start in range(0, len(predictions), BLOCK_ROWS):
            rows = slice(start, start + BLOCK_ROWS)
            ids = [side[rows].cast(TEXT) for side in named]
            if pairs.cil:
                ids = [pc.binary_join_element_wise("r", ids[0], "_c", ids[1], "")]
            yield [*ids, np.asarray(predictions[rows], np.float64)]

    columns = {"Id": TEXT, "Prediction": NUMBER} if pairs.cil else {"user": TEXT, "item": TEXT, "rating": NUMBER}
    write_table(path, columns, blocks())


def _write_lines(file: IO[bytes], columns: list[Any]) -> None:
    """Arrow's own writer quotes either all text or none."""
    lines = pc.binary_join_element_wise(*map(_spelled, columns), ",", null_handling="replace")
    lines = pc.binary_join_element_wise(lines, "", "\n")
    file.write(lines.buffers()[2][: sizes(lines).sum()])


def _spelled(column: Any) -> Any:
    if column.type != TEXT:
        return column.cast(TEXT)
    coded = column.dictionary_encode()
    texts = pc.replace_substring_regex(coded.dictionary, RUNNABLE, r"'\0")
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
    # Semicolons and tabs are quoted too: some spreadsheets cut at them, and would run what follows.
    return pc.if_else(pc.match_substring_regex(texts, '[",;\t\r\n\ufeff]'), quoted, texts).take(coded.indices)


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    """Yield a file that takes the place of `path` only once it is whole."""
    if path == STANDARD_OUTPUT:
        yield sys.stdout.buffer
        return
    try:
        if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
            with path.open("wb") as stream:
                yield stream
            return
        target = path.resolve()
        aside = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.part")
        try:
            aside.touch(target.stat().st_mode if target.exists() else 0o666, exist_ok=False)
            with aside.open("wb") as file:
                if path.suffix.lower() == ".gz":
                    with gzip.GzipFile(path.stem, "wb", 6, file) as packed:
                        yield cast(IO[bytes], packed)
                else:
                    yield file
                file.flush()
                fsync(file.fileno())
            aside.replace(target)
        finally:
            aside.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror or error}") from None
