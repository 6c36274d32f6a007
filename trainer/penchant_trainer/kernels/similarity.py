"""Similarities between the rows of a sparse matrix."""

import numpy as np

from penchant.domain.arrays import Floats, Indices, Offsets, Sparse
from penchant.linalg.compiled import kernel


@kernel
def correlate(
    rows: Sparse, columns: Sparse, row: int, shrinkage: float, sums: Floats, others: Indices, keys: Offsets
) -> int:
    """Write a key for each row that correlates positively with `row`, and return how many there are.

        s = (n - 1) / (n - 1 + shrinkage) * sum of x y / sqrt(sum of x^2 * sum of y^2)

    The sums run over the n columns that both rows have, and n is at least 2. `columns` is the transpose of `rows`.
    A key holds s and the row's number, and keys sort as s does. `sums` has four zeros for each row, before and after;
    `others` is scratch, one longer than there are rows.
    """
    met = 0
    for entry in range(rows.starts[row], rows.starts[row + 1]):
        x, column = rows.values[entry], rows.columns[entry]
        for shared in range(np.uint64(columns.starts[column]), np.uint64(columns.starts[column + 1])):
            other, y = np.uint32(columns.columns[shared]), columns.values[shared]
            others[np.uint64(met)] = other  # kept only if it is new; a branch here would be unpredictable
            met += sums[other, 0] == 0
            sums[other, 0] += np.float32(1)
            sums[other, 1] += x * y
            sums[other, 2] += x * x
            sums[other, 3] += y * y
    found = 0
    for other in others[:met]:
        n, xy, xx, yy = sums[other, 0], sums[other, 1], sums[other, 2], sums[other, 3]
        sums[other, 0] = sums[other, 1] = sums[other, 2] = sums[other, 3] = 0
        if n > 1 and min(xx, yy) > 0 and other != row:
            s = np.float32((n - 1) / (n - 1 + shrinkage) * xy / np.sqrt(np.float64(xx) * yy))
            if s > 0:
                keys[found] = np.int64(s.view(np.int32)) << 32 | other
                found += 1
    return found


def unpack(keys: Offsets) -> tuple[Indices, Floats]:
    """Return the row numbers and the similarities that the keys hold."""
    return keys.astype(np.int32), (keys >> 32).astype(np.int32).view(np.float32)
