"""Parquet."""

from collections.abc import Iterator
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from penchant.domain.errors import InputError
from penchant.files import limits
from penchant.files.rows import Block, Rows, Sheet
from penchant.files.typed import BLOCK_CELLS
from penchant.files.typed_rows import TypedRows

_OF_ANY_LENGTH = (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


def read_parquet(file: IO[bytes], size: int) -> Sheet:
    return Sheet(_blocks(file, size), "Parquet", "row", named=True)


def _blocks(file: IO[bytes], size: int) -> Iterator[Block]:
    import pyarrow.parquet as pq  # slow to import

    try:
        metadata = pq.read_metadata(file)
        groups = map(metadata.row_group, range(metadata.num_row_groups))
        limits.check_expansion(size, max(metadata.num_rows, sum(group.total_byte_size for group in groups)))
        limits.check_rows(metadata.num_rows)
        # Text stays coded until its size is known: a value that repeats is stored only once.
        parquet = pq.ParquetFile(file, read_dictionary=range(metadata.num_columns), pre_buffer=False)
        names = parquet.schema_arrow.names
        yield Rows.of_lists([(0, names)])
        done, width = 0, len(names)
        for group in range(metadata.num_row_groups if width else 0):  # each has a coding of its own
            for batch in parquet.iter_batches(BLOCK_CELLS // width + 1, [group], use_threads=False):
                count = batch.num_rows
                limits.check_expansion(size, sum(map(_text_size, batch.columns)))
                yield TypedRows.of(batch.columns, np.arange(done + 1, done + count + 1, dtype=np.int32))
                done += count
    except (pa.ArrowException, OSError, OverflowError) as error:
        raise InputError(f"the Parquet file is damaged or cut short ({' '.join(str(error).split())})") from None


def _text_size(column: Any) -> int:
    if pa.types.is_struct(column.type):
        return sum(map(_text_size, column.flatten()))
    if pa.types.is_list(column.type) or pa.types.is_large_list(column.type):
        return _text_size(column.flatten())
    if pa.types.is_dictionary(column.type) and column.type.value_type in _OF_ANY_LENGTH:
        return int(pc.sum(pc.binary_length(column.dictionary).take(column.indices), min_count=0).as_py())
    return int(column.nbytes)
