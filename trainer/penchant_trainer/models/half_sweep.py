"""Solving every user with the items fixed, or every item with the users fixed."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from penchant.domain.arrays import Floats, Sparse
from penchant.domain.events import Events
from penchant.linalg.normal_equations import Problem
from penchant.linalg.sparse import group
from penchant.linalg.vectors import aligned_zeros
from penchant_trainer.blocks import Block, Blocks
from penchant_trainer.kernels.rows import solve_exactly, solve_roughly

EXACT_LANES = 32  # past this, forming and factoring each row's normal matrix is too dear


def half_sweep(
    blocks: Blocks, x: NDArray[Any], fixed: NDArray[Any], penalty: ArrayLike, offsets: NDArray[Any] | None = None
) -> float:
    """Set each x[u], in place, to minimise x' penalty x + the sum over the entries e of row u, in columns i, of

        weights[e] * (values[e] - offsets[i] - x . fixed[i])^2.

    `penalty` is a number, a diagonal or a whole matrix, and positive definite. Weights are not negative. With 32
    unknowns or more, x[u] only moves towards the minimum, by conjugate gradients. Return the weighted squared error
    that x had before the call.
    """
    size = x.shape[1]
    lanes = size + (size < EXACT_LANES)
    solved = padded(x, lanes)
    square = aligned_zeros(solved.shape[1], lanes)
    square[:size, :size] = np.asarray(penalty) * (1 if np.ndim(penalty) == 2 else np.eye(size))
    shifts = np.zeros(len(fixed), np.float32) if offsets is None else np.array(offsets, np.float32)
    solve = partial(_solve, padded(fixed, lanes), shifts, np.ones(len(fixed), np.float32), size, square)
    error = sum(blocks.each(solve, reads={"x": solved}, writes={"x": solved}))
    x[:] = solved[:, :size]
    return error


def both_ways(events: Events, values: NDArray[Any], shape: tuple[int, int]) -> tuple[Sparse, Sparse]:
    """Return the values grouped by user and by item. The first may share memory with the arguments."""
    users, items, values = events.users, events.items, values.astype(np.float32, copy=False)
    by_item = group(items, users, values, shape[1])
    if (users[1:] < users[:-1]).any():
        return group(users, items, values, shape[0]), by_item
    return Sparse(events.user_starts(shape[0]), items, values), by_item


def padded(matrix: NDArray[Any], lanes: int) -> Floats:
    wide = aligned_zeros(len(matrix), lanes)
    wide[:, : matrix.shape[1]] = matrix
    return wide


def _solve(
    design: Floats, offsets: Floats, roots: Floats, size: int, penalty: Floats, block: Block, x: Floats
) -> float:
    solve = solve_exactly if size < EXACT_LANES else solve_roughly
    return solve(Problem(block.entries, block.weights, design, offsets, roots, size), penalty, x)
