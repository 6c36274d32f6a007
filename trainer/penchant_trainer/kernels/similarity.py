"""Similarities between the rows of a sparse matrix."""

import numpy as np

from penchant.domain.arrays import Floats, Indices, Offsets, Sparse
from penchant.linalg.compiled import kernel


@kernel
def correlate(
    rows: Sparse,
    columns: Sparse,
    row: int,
    longest: int,
    shrinkage: float,
    sums: Floats,
    others: Indices,
    keys: Offsets,
) -> int:
    """Write a key for each row that correlates positively with `row`, and return how many there are.

        s = (n - 1) / (n - 1 + shrinkage) * sum of x y / sqrt(sum of x^2 * sum of y^2)

    The sums run over the n columns that both rows have, and n is at least 2. So one of the row's columns may be
    longer than `longest`: it is not read through, but searched for the rows that were met in the others.

    `columns` is the transpose of `rows`, and rises within each. A key holds s and the row's number, and keys sort as
    s does. `sums` has four zeros for each row, before and after; `others` is scratch, one longer than there are rows.
    """
    met, left_out = 0, -1
    for entry in range(rows.starts[row], rows.starts[row + 1]):
        x, column = rows.values[entry], rows.columns[entry]
        if columns.starts[column + 1] - columns.starts[column] > longest:
            left_out = entry
            continue
        for shared in range(np.uint64(columns.starts[column]), np.uint64(columns.starts[column + 1])):
            other = np.uint32(columns.columns[shared])
            others[np.uint64(met)] = other  # kept only if it is new; a branch here would be unpredictable
            met += sums[other, 0] == 0
            _add(sums, other, x, columns.values[shared])
    if left_out >= 0:
        column = rows.columns[left_out]
        start, stop = columns.starts[column], columns.starts[column + 1]
        for other in others[:met]:
            place = start + np.searchsorted(columns.columns[start:stop], other)
            if place < stop and columns.columns[place] == other:
                _add(sums, np.uint32(other), rows.values[left_out], columns.values[place])
    return _keys(row, np.float32(shrinkage), sums, others[:met], keys)


@kernel
def _add(sums: Floats, other: np.uint32, x: np.float32, y: np.float32) -> None:
    sums[other, 0] += np.float32(1)
    sums[other, 1] += x * y
    sums[other, 2] += x * x
    sums[other, 3] += y * y


@kernel
def _keys(row: int, shrinkage: np.float32, sums: Floats, met: Indices, keys: Offsets) -> int:
    found = 0
    for each in met:
        other = np.uint32(each)
        more, xy, xx, yy = sums[other, 0] - np.float32(1), sums[other, 1], sums[other, 2], sums[other, 3]
        sums[other, 0] = sums[other, 1] = sums[other, 2] = sums[other, 3] = 0
        s = np.float32(more * xy / ((more + shrinkage) * np.sqrt(np.float64(xx) * yy)))
        keys[np.uint64(found)] = np.int64(s.view(np.int32)) << 32 | other
        found += (s > 0) & (min(xx, yy) > 0) & (other != row)  # without a branch, as above
    return found


def unpack(keys: Offsets) -> tuple[Indices, Floats]:
    """Return the row numbers and the similarities that the keys hold."""
    return keys.astype(np.int32), (keys >> 32).astype(np.int32).view(np.float32)
