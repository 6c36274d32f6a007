"""The product that a regression on sparse rows repeats."""

import numpy as np

from penchant.domain.arrays import Floats, Sparse
from penchant.linalg.compiled import kernel
from penchant.linalg.vectors import WIDTH, axpy, load, splat, store


@kernel
def add_normal_product(rows: Sparse, weights: Floats, x: Floats, out: Floats) -> None:
    """Add A' diag(weights) A x to `out`, in one pass over the rows of A. The rows of x are whole vectors."""
    starts, columns, values = rows
    for row in range(len(weights)):
        entries = range(np.uint64(starts[row]), np.uint64(starts[row + 1]))
        for c in range(0, x.shape[1], WIDTH):
            total = splat(0)
            for entry in entries:
                total = axpy(values[entry], load(x, columns[entry], c), total)
            for entry in entries:
                store(out, columns[entry], c, axpy(weights[row] * values[entry], total, load(out, columns[entry], c)))
