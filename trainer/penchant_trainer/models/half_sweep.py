"""Solving every user with the items fixed, or every item with the users fixed."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from penchant.domain.arrays import Floats, Sparse
from penchant.domain.events import Events
from penchant.linalg.normal_equations import Problem
from penchant.linalg.sparse import group
from penchant.linalg.vectors import aligned_zeros
from penchant_trainer.kernels.rows import solve_exactly, solve_roughly
from penchant_trainer.run import Run

EXACT_LANES = 32  # past this, forming and factoring each row's normal matrix is too dear
ROW_COST = 40  # a solve costs about as much as gathering this many entries
CHUNK_COST, MOST_CHUNKS = 50_000, 256  # a chunk outweighs handing it to a thread


def half_sweep(
    entries: Sparse,
    x: NDArray[Any],
    fixed: NDArray[Any],
    penalty: ArrayLike,
    run: Run,
    *,
    offsets: NDArray[Any] | None = None,
    weights: NDArray[Any] | None = None,
) -> float:
    """Set each x[u], in place, to minimise x' penalty x + the sum over the entries e of row u, in columns i, of

        weights[e] * (values[e] - offsets[i] - x . fixed[i])^2.

    `penalty` is a number, a diagonal or a whole matrix, and positive definite. Weights are not negative. With 32
    unknowns or more, x[u] only moves towards the minimum, by conjugate gradients. Return the weighted squared error
    that x had before the call.
    """
    size = x.shape[1]
    solve, lanes = (solve_exactly, size + 1) if size < EXACT_LANES else (solve_roughly, size)
    matrix = np.asarray(penalty) * (1 if np.ndim(penalty) == 2 else np.eye(size))
    problem = Problem(
        entries,
        np.empty(0, np.float32) if weights is None else np.ascontiguousarray(weights, np.float32),
        padded(fixed, lanes),
        np.zeros(len(fixed), np.float32) if offsets is None else np.array(offsets, np.float32),
        np.ones(len(fixed), np.float32),
        size,
    )
    solved = padded(x, lanes)
    square = aligned_zeros(solved.shape[1], lanes)
    square[:size, :size] = matrix
    error = sum(run.each(lambda rows: solve(problem, square, solved, rows), chunks(entries)))
    x[:] = solved[:, :size]
    return error


def both_ways(events: Events, values: NDArray[Any], shape: tuple[int, int]) -> tuple[Sparse, Sparse]:
    """Return the values grouped by user and by item."""
    return group(events.users, events.items, values, shape[0]), group(events.items, events.users, values, shape[1])


def chunks(entries: Sparse) -> list[range]:
    """Cut the rows into stretches of about equal work."""
    work = entries.starts + ROW_COST * np.arange(len(entries.starts))
    count = min(1 + work[-1] // CHUNK_COST, MOST_CHUNKS)
    bounds = np.unique(np.searchsorted(work, np.linspace(0, work[-1], count + 1)))
    return [range(start, stop) for start, stop in pairwise(bounds.tolist())]


def padded(matrix: NDArray[Any], lanes: int) -> Floats:
    wide = aligned_zeros(len(matrix), lanes)
    wide[:, : matrix.shape[1]] = matrix
    return wide
