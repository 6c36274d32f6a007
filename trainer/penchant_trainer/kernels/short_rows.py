"""One row's least-squares problem, where it has far fewer entries than unknowns."""

import numpy as np

from penchant.domain.arrays import Floats
from penchant.linalg.compiled import kernel
from penchant.linalg.conjugate_gradients import dot
from penchant.linalg.normal_equations import Problem
from penchant.linalg.vectors import WIDTH, axpy, load, multiply, splat, store


@kernel
def solve_short(problem: Problem, inverse: Floats, x: Floats, row: int, scratch: tuple[Floats, ...]) -> float:
    """Set x[row] to Z' (I + B Z')^-1 y, and return the weighted squared error that it had before.

    B and y are the entries' weighted design and targets, and Z = B `inverse`, the inverse of the penalty. So the
    system has a row for each entry, and not for each unknown.
    """
    (starts, columns, values), weights, design, offsets, roots, size = problem
    rows, images, system = scratch
    count, lanes, error = starts[row + 1] - starts[row], x.shape[1], 0.0
    for n in range(count):
        entry = starts[row] + n
        i = columns[entry]
        root = roots[i] * np.sqrt(weights[entry]) if len(weights) else roots[i]
        for c in range(0, lanes, WIDTH):
            store(rows, n, c, multiply(splat(root), load(design, i, c)))
            image = splat(0)
            for k in range(np.uint64(size)):
                image = axpy(design[np.uint32(i), k], load(inverse, k, c), image)
            store(images, n, c, multiply(splat(root), image))
        for m in range(n + 1):
            system[m, n] = dot(rows, m, images, n) + (m == n)
        system[n, count] = root * (values[entry] - offsets[i])
        error += (system[n, count] - dot(rows, n, x, row)) ** 2
    for n in range(count):  # elimination in the upper triangle; the last column holds y
        for m in range(n + 1, count):
            step = system[n, m] / system[n, n]
            for k in range(np.uint64(m), np.uint64(count + 1)):
                system[np.uint64(m), k] -= step * system[np.uint64(n), k]
    for c in range(0, lanes, WIDTH):
        store(x, row, c, splat(0))
    for n in range(count - 1, -1, -1):
        share = system[n, count] / system[n, n]
        for m in range(n):
            system[m, count] -= share * system[m, n]
        for c in range(0, lanes, WIDTH):
            store(x, row, c, axpy(share, load(images, n, c), load(x, row, c)))
    return error
