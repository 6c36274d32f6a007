"""Products between a sparse matrix S and dense factors, whose rows are whole vectors."""

import numpy as np

from penchant.domain.arrays import Floats, Sparse
from penchant.linalg.compiled import kernel
from penchant.linalg.vectors import WIDTH, axpy, load, multiply, store, total


@kernel
def add_sampled(matrix: Sparse, left: Floats, right: Floats, start: int, stop: int) -> None:
    """Add left @ right.T to these rows of S, in the cells that S has."""
    starts, columns, values = matrix
    for row in range(start, stop):
        for c in range(0, left.shape[1], WIDTH):
            x = load(left, row, c)
            for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
                values[entry] += total(multiply(x, load(right, columns[entry], c)))


@kernel
def add_transposed_product(matrix: Sparse, left: Floats, out: Floats) -> None:
    """Add S.T @ left to `out`."""
    starts, columns, values = matrix
    for row in range(len(left)):
        for c in range(0, out.shape[1], WIDTH):
            x = load(left, row, c)
            for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
                store(out, columns[entry], c, axpy(values[entry], x, load(out, columns[entry], c)))
