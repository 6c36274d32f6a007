"""Penalised least squares for a block of rows: the half sweep of ALS."""

import numpy as np

from penchant.domain.arrays import Floats
from penchant.linalg.compiled import kernel
from penchant.linalg.conjugate_gradients import SCRATCH_ROWS, improve
from penchant.linalg.normal_equations import BATCH, Problem, accumulate, factor, squared_error, substitute
from penchant.linalg.vectors import WIDTH, aligned_zeros, load, store, workspace
from penchant_trainer.kernels.short_rows import solve_short

SHORT = 3  # unknowns for each entry, past which a row is solved faster through its entries


def solve_exactly(problem: Problem, penalty: Floats, x: Floats) -> float:
    """Solve the rows of x, and return the weighted squared error that they had before."""
    lanes, size = x.shape[1], problem.size
    inverse = aligned_zeros(lanes, lanes)
    inverse[:size, :size] = np.linalg.inv(penalty[:size, :size].astype(float))
    return _solve(problem, penalty, inverse, x, workspace(lanes, BATCH, lanes, lanes, lanes, 2))


def solve_roughly(problem: Problem, penalty: Floats, x: Floats) -> float:
    """The same by a few conjugate-gradient steps from where x stands."""
    return _improve(problem, penalty, x, aligned_zeros(SCRATCH_ROWS, x.shape[1]))


@kernel
def _solve(problem: Problem, penalty: Floats, inverse: Floats, x: Floats, scratch: tuple[Floats, ...]) -> float:
    batch, gram, system, steps, pair = scratch
    error = 0.0
    for row in range(len(x)):
        if SHORT * (problem.entries.starts[row + 1] - problem.entries.starts[row]) < problem.size:
            error += solve_short(problem, inverse, x, row, (batch, gram, system))
            continue
        accumulate(problem, row, batch, gram)
        error += squared_error(gram, problem.size, x, row, pair)
        factor(gram, 1.0, penalty, problem.size, system, steps)
        substitute(steps, problem.size, pair)
        for c in range(0, x.shape[1], WIDTH):
            store(x, row, c, load(pair, 0, c))
    return error


@kernel
def _improve(problem: Problem, penalty: Floats, x: Floats, scratch: Floats) -> float:
    error = 0.0
    for row in range(len(x)):
        error += improve(problem, penalty, x, row, scratch)
    return error
