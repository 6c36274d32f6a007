"""Building and multiplying sparse rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from penchant.domain.arrays import Floats, Indices, Offsets, Sparse
from penchant.linalg.compiled import kernel
from penchant.linalg.vectors import WIDTH, axpy, load, splat, store


def group(rows: Indices, columns: Indices, values: NDArray[Any], row_count: int) -> Sparse:
    """Group entries by row, keeping their order within each."""
    starts = np.append(0, np.cumsum(np.bincount(rows, minlength=row_count)))
    grouped = Sparse(starts, np.empty(len(rows), np.int32), np.empty(len(rows), np.float32))
    _scatter(rows, columns, values.astype(np.float32, copy=False), starts[:-1].copy(), grouped.columns, grouped.values)
    return grouped


def row_numbers(sparse: Sparse) -> Indices:
    """Return the row of each entry."""
    return np.repeat(np.arange(len(sparse.starts) - 1, dtype=np.int32), np.diff(sparse.starts))


@kernel
def multiply_rows(sparse: Sparse, dense: Floats, out: Floats, start: int, stop: int) -> None:
    """Set these rows of `out` to those of sparse @ dense, whose rows are whole vectors. No values stand for ones."""
    valued = len(sparse.values) > 0
    for row in range(start, stop):
        for c in range(0, out.shape[1], WIDTH):
            total = splat(0)
            for entry in range(np.uint64(sparse.starts[row]), np.uint64(sparse.starts[row + 1])):
                value = sparse.values[entry] if valued else np.float32(1)
                total = axpy(value, load(dense, sparse.columns[entry], c), total)
            store(out, row, c, total)


@kernel
def _scatter(
    rows: Indices, columns: Indices, values: Floats, free: Offsets, to_columns: Indices, to_values: Floats
) -> None:
    for entry in range(len(rows)):
        slot = free[rows[entry]]
        free[rows[entry]] = slot + 1
        to_columns[slot], to_values[slot] = columns[entry], values[entry]
