"""One row's least-squares problem in `size` unknowns, solved exactly.

Lane `size` holds the target. So one Gram matrix holds the normal matrix, the right-hand side and the sum of squares,
and the squared error of x is (x, -1)' G (x, -1). Of a symmetric matrix, only the vectors that reach the diagonal or
lie right of it are kept.
"""

from typing import NamedTuple

import numpy as np

from penchant.domain.arrays import Floats, Sparse
from penchant.linalg.compiled import kernel
from penchant.linalg.vectors import (
    TILE,
    WIDTH,
    add_tile,
    axpy,
    load,
    multiply,
    multiply_add,
    prefetch,
    splat,
    store,
    total,
)

BATCH = 96  # entries gathered at a time, to stay in the first-level cache
AHEAD = 24  # entries between asking memory for a row and using it


class Problem(NamedTuple):
    """Entry e of a row, in column i, costs weights[e] * roots[i]^2 * (values[e] - offsets[i] - x . design[i])^2."""

    entries: Sparse
    weights: Floats  # empty for all ones
    design: Floats  # zero from lane `size` on
    offsets: Floats
    roots: Floats
    size: int


@kernel
def accumulate(problem: Problem, row: int, batch: Floats, gram: Floats) -> None:
    """Set `gram` to the row's Gram matrix. `batch` is scratch space of BATCH rows."""
    (starts, columns, values), weights, design, offsets, roots, size = problem
    lanes, weighted, last = design.shape[1], len(weights) > 0, np.uint64(len(columns) - 1)
    for c in range(0, lanes, WIDTH):
        for j in range(c + WIDTH):
            store(gram, j, c, splat(0))
    for first in range(starts[row], starts[row + 1], BATCH):
        count = min(BATCH, starts[row + 1] - first)
        for n in range(count):
            entry = np.uint64(first + n)
            i = np.uint32(columns[entry])
            later = columns[min(entry + np.uint64(AHEAD), last)]
            root = roots[i] * np.sqrt(weights[entry]) if weighted else roots[i]
            c = 0
            while c < lanes:  # LLVM unrolls a `for` here, which costs more than these one or two turns
                prefetch(design, later, c)
                store(batch, n, c, multiply(splat(root), load(design, i, c)))
                c += WIDTH
            batch[n, np.uint64(size)] = root * (values[entry] - offsets[i])
        for c in range(0, lanes, WIDTH):
            for j in range(0, min(c + WIDTH, size + 1), TILE):
                add_tile(gram, j, c, batch, batch, count)


@kernel
def squared_error(gram: Floats, size: int, x: Floats, row: int, slope: Floats) -> float:
    """Return the weighted squared error of x[row], and set slope[0] to half its gradient, G (x, -1)."""
    lanes = x.shape[1]
    x[row, size] = -1
    for c in range(0, lanes, WIDTH):
        column = splat(0)
        for j in range(min(c + WIDTH, size + 1)):
            column = axpy(x[np.uint64(row), j], load(gram, j, c), column)
        store(slope, 0, c, column)
        for j in range(c):
            slope[0, j] += total(multiply(load(gram, j, c), load(x, row, c)))
    squares = splat(0)
    for c in range(0, lanes, WIDTH):
        squares = multiply_add(load(slope, 0, c), load(x, row, c), squares)
    x[row, size] = 0
    return max(float(total(squares)), 0.0)


@kernel
def factor(gram: Floats, weight: float, penalty: Floats, size: int, system: Floats, steps: Floats) -> None:
    """Factor weight * gram + penalty as U' D U, with U unit upper triangular.

    This leaves D U in `system` and -U in `steps`, and substitutes forward in the right-hand side on the way.
    """
    lanes = gram.shape[1]
    for top in range(0, size, TILE):
        for c in range(top & -WIDTH, lanes, WIDTH):
            for j in range(top, top + TILE):
                store(system, j, c, axpy(weight, load(gram, j, c), load(penalty, j, c)))
            add_tile(system, top, c, steps, system, top)
        for j in range(top, min(top + TILE, size)):
            inverse = splat(np.float32(-1) / system[np.uint64(j), np.uint64(j)])
            for c in range(top & -WIDTH, lanes, WIDTH):
                step = multiply(inverse, load(system, j, c))
                store(steps, j, c, step)
                for k in range(j + 1, top + TILE):
                    store(system, k, c, axpy(system[np.uint64(j), np.uint64(k)], step, load(system, k, c)))


@kernel
def substitute(steps: Floats, size: int, pair: Floats) -> None:
    """After `factor`, set pair[0] to the solution, and replace pair[1] with U^-1 pair[1]."""
    for j in range(size):
        pair[0, j] = -steps[j, np.uint64(size)]
    for done in range(size):
        last = np.uint64(size - 1 - done)
        first, second = pair[0, last], pair[1, last]
        for k in range(last):
            step = steps[k, last]
            pair[0, k] += first * step
            pair[1, k] += second * step
