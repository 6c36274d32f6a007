"""One row's least-squares problem, improved from where it stands without forming its normal matrix."""

import numpy as np

from penchant.domain.arrays import Floats
from penchant.linalg.compiled import kernel
from penchant.linalg.normal_equations import Problem
from penchant.linalg.vectors import WIDTH, axpy, load, multiply, multiply_add, splat, store, total

STEPS = 3
SCRATCH_ROWS = 3
_DIRECTION, _PRODUCT, _RESIDUAL = np.arange(SCRATCH_ROWS)  # as Python ints, each would compile its own `dot`


@kernel
def improve(problem: Problem, penalty: Floats, x: Floats, row: int, scratch: Floats) -> float:
    """Take STEPS steps from x[row], and return the weighted squared error that it had before them."""
    lanes = x.shape[1]
    for c in range(0, lanes, WIDTH):
        store(scratch, _DIRECTION, c, load(x, row, c))
    error = _descent(problem, penalty, row, np.float32(1), scratch)
    for c in range(0, lanes, WIDTH):
        store(scratch, _RESIDUAL, c, load(scratch, _PRODUCT, c))
        store(scratch, _DIRECTION, c, load(scratch, _PRODUCT, c))
    norm = dot(scratch, _RESIDUAL, scratch, _RESIDUAL)
    for _ in range(STEPS):
        if norm < 1e-20:
            break
        _descent(problem, penalty, row, np.float32(0), scratch)
        length = -norm / dot(scratch, _DIRECTION, scratch, _PRODUCT)
        for c in range(0, lanes, WIDTH):
            store(x, row, c, axpy(length, load(scratch, _DIRECTION, c), load(x, row, c)))
            store(scratch, _RESIDUAL, c, axpy(length, load(scratch, _PRODUCT, c), load(scratch, _RESIDUAL, c)))
        before, norm = norm, dot(scratch, _RESIDUAL, scratch, _RESIDUAL)
        for c in range(0, lanes, WIDTH):
            store(
                scratch, _DIRECTION, c, axpy(norm / before, load(scratch, _DIRECTION, c), load(scratch, _RESIDUAL, c))
            )
    return error


@kernel
def _descent(problem: Problem, penalty: Floats, row: int, share: np.float32, scratch: Floats) -> float:
    """For the normal equations A x = b, set the product to share * b - A direction; return the squared error."""
    (starts, columns, values), weights, design, offsets, roots, size = problem
    lanes, weighted, last = design.shape[1], len(weights) > 0, starts[row + 1] - 1

    def misfit(entry: int, fitted: float) -> tuple[float, float]:
        at = np.uint64(min(entry, last))
        i = np.uint32(columns[at])
        weight = roots[i] * roots[i] * (weights[at] if weighted else np.float32(1)) * np.float32(entry <= last)
        gap = share * (values[at] - offsets[i]) - fitted
        return weight * gap, weight * gap * gap

    for c in range(0, lanes, WIDTH):
        even, odd = splat(0), splat(0)
        for j in range(0, size, 2):
            even = axpy(scratch[_DIRECTION, np.uint64(j)], load(penalty, j, c), even)
            odd = axpy(scratch[_DIRECTION, np.uint64(j + 1)], load(penalty, j + 1, c), odd)
        store(scratch, _PRODUCT, c, axpy(-1, even, multiply(splat(-1), odd)))
    error = 0.0
    for e in range(starts[row], last + 1, 4):  # four entries at a time keep the multipliers busy
        i0, i1 = columns[np.uint64(e)], columns[np.uint64(min(e + 1, last))]
        i2, i3 = columns[np.uint64(min(e + 2, last))], columns[np.uint64(min(e + 3, last))]
        d0, d1, d2, d3 = splat(0), splat(0), splat(0), splat(0)
        for c in range(0, lanes, WIDTH):
            direction = load(scratch, _DIRECTION, c)
            d0, d1 = multiply_add(direction, load(design, i0, c), d0), multiply_add(direction, load(design, i1, c), d1)
            d2, d3 = multiply_add(direction, load(design, i2, c), d2), multiply_add(direction, load(design, i3, c), d3)
        (g0, s0), (g1, s1) = misfit(e, total(d0)), misfit(e + 1, total(d1))
        (g2, s2), (g3, s3) = misfit(e + 2, total(d2)), misfit(e + 3, total(d3))
        error += s0 + s1 + s2 + s3
        for c in range(0, lanes, WIDTH):
            product = axpy(g1, load(design, i1, c), axpy(g0, load(design, i0, c), load(scratch, _PRODUCT, c)))
            store(scratch, _PRODUCT, c, axpy(g3, load(design, i3, c), axpy(g2, load(design, i2, c), product)))
    return error


@kernel
def dot(left: Floats, i: int | np.intp, right: Floats, j: int | np.intp) -> float:
    """left[i] . right[j]"""
    products = splat(0)
    for c in range(0, left.shape[1], WIDTH):
        products = multiply_add(load(left, i, c), load(right, j, c), products)
    return float(total(products))
