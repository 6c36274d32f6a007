"""Building sparse rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from penchant.domain.arrays import Floats, Indices, Offsets, Sparse
from penchant.linalg.compiled import kernel


def group(rows: Indices, columns: Indices, values: NDArray[Any], row_count: int) -> Sparse:
    """Group entries by row, keeping their order within each."""
    starts = np.append(0, np.cumsum(np.bincount(rows, minlength=row_count)))
    grouped = Sparse(starts, np.empty(len(rows), np.int32), np.empty(len(rows), np.float32))
    _scatter(rows, columns, values.astype(np.float32), starts[:-1].copy(), grouped.columns, grouped.values)
    return grouped


def row_numbers(sparse: Sparse) -> Indices:
    """Return the row of each entry."""
    return np.repeat(np.arange(len(sparse.starts) - 1, dtype=np.int32), np.diff(sparse.starts))


def transpose(sparse: Sparse, column_count: int) -> Sparse:
    return group(sparse.columns.copy(), row_numbers(sparse), sparse.values, column_count)


@kernel
def _scatter(
    rows: Indices, columns: Indices, values: Floats, free: Offsets, to_columns: Indices, to_values: Floats
) -> None:
    for entry in range(len(rows)):
        slot = free[rows[entry]]
        free[rows[entry]] = slot + 1
        to_columns[slot], to_values[slot] = columns[entry], values[entry]
