"""Parquet."""

from collections.abc import Iterator
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from penchant.domain.errors import InputError
from penchant.files import limits
from penchant.files.rows import Cells, Rows, Sheet, cells_of, pick
from penchant.files.typed import BLOCK_CELLS, spell


def read_parquet(file: IO[bytes], size: int) -> Sheet:
    return Sheet(_blocks(file, size), "Parquet", "row", named=True)


def _blocks(file: IO[bytes], size: int) -> Iterator[Rows]:
    import pyarrow.parquet as pq  # slow to import

    try:
        metadata = pq.read_metadata(file)
        groups = map(metadata.row_group, range(metadata.num_row_groups))
        limits.check_expansion(size, max(metadata.num_rows, sum(group.total_byte_size for group in groups)))
        # Text stays coded until its size is known: a value that repeats is stored only once.
        parquet = pq.ParquetFile(file, read_dictionary=range(metadata.num_columns), pre_buffer=False)
        names = parquet.schema_arrow.names
        yield Rows.of_lists([(0, names)])
        done, width = 0, len(names)
        for group in range(metadata.num_row_groups if width else 0):  # each has a coding of its own
            for batch in parquet.iter_batches(BLOCK_CELLS // width + 1, [group], use_threads=False):
                count = batch.num_rows
                limits.check_expansion(size, sum(map(_text_size, batch.columns)))
                by_column = pa.concat_arrays([_spelled(column) for column in batch.columns])
                cells = pick(by_column, np.arange(count * width).reshape(width, count).T.ravel())
                yield Rows.of(cells, np.full(count, width), np.arange(done, done + count) + 1)
                done += count
    except (pa.ArrowException, OSError, OverflowError) as error:
        raise InputError(f"the Parquet file is damaged or cut short ({' '.join(str(error).split())})") from None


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
