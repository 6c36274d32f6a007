"""The conditional draws of the `gibbs` model. Noise depends on a key and a row alone, never on a thread."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from penchant.domain.arrays import Floats, Indices, Sparse
from penchant.linalg.compiled import kernel
from penchant.linalg.normal_equations import AHEAD, BATCH, Problem, accumulate, factor, squared_error, substitute
from penchant.linalg.vectors import WIDTH, axpy, load, multiply, multiply_add, prefetch, splat, store, workspace

QUANTILES = np.array([NormalDist().inv_cdf((step + 0.5) / 4096) for step in range(4096)], np.float32)


class Rows(NamedTuple):
    """What `draw_rows` reads and writes for each row. Matrices are zero from lane `size` on."""

    x: Floats
    centre: Floats  # the prior mean
    implicit: Floats  # the part of it that comes from the rated set
    weight: Floats  # the precision of the row's ratings
    mean: Floats  # out: the conditional mean
    error: Floats  # out: the squared error of the new x, before `weight`


def draw_rows(problem: Problem, precision: Floats, state: Rows, relaxation: float, key: int, first: int) -> Floats:
    """Draw the rows of x, each from Normal(centre, 1 / precision) times its likelihood. They are rows from `first` on.

    Return five sums over the rows, for each lane: the slope and the curvature of minus the log likelihood as
    x - centre is stretched, the same as `implicit` is, and the curvature as x is shifted.
    """
    lanes = state.x.shape[1]
    scratch = workspace(lanes, BATCH, lanes, lanes, lanes, lanes, 2, 5)
    np.fill_diagonal(scratch[2][: problem.size], precision)
    _draw_rows(problem, state, relaxation, key, first, scratch)
    return scratch[-1][:, : problem.size].copy()


@kernel
def _draw_rows(
    problem: Problem, state: Rows, relaxation: float, key: int, first: int, scratch: tuple[Floats, ...]
) -> None:
    x, centre, implicit, weight, mean, error = state
    batch, gram, prior, system, steps, pair, sums = scratch
    size, rho, spread = problem.size, np.float32(relaxation), np.float32(np.sqrt(1 - relaxation**2))
    for row in range(len(x)):
        u = np.uint64(row)
        accumulate(problem, row, batch, gram)
        for j in range(size):
            prior[j, np.uint64(size)] = prior[j, j] * centre[u, j]
        factor(gram, np.float64(weight[u]), prior, size, system, steps)
        _fill_normal(pair, key, first + row)
        for j in range(size):
            pair[1, j] /= np.sqrt(system[j, j])
        substitute(steps, size, pair)
        for j in range(size):
            mean[u, j] = pair[0, j]
            x[u, j] = pair[0, j] - rho * (x[u, j] - pair[0, j]) + spread * pair[1, j]
            pair[1, j] = gram[j, j]
        error[u] = squared_error(gram, size, x, row, pair)
        for c in range(0, x.shape[1], WIDTH):
            slope, curvature = (
                multiply(splat(weight[u]), load(pair, 0, c)),
                multiply(splat(weight[u]), load(pair, 1, c)),
            )
            for at, part in ((0, axpy(-1, load(centre, row, c), load(x, row, c))), (2, load(implicit, row, c))):
                store(sums, at, c, multiply_add(part, slope, load(sums, at, c)))
                store(sums, at + 1, c, multiply_add(multiply(part, part), curvature, load(sums, at + 1, c)))
            store(sums, 4, c, axpy(1, curvature, load(sums, 4, c)))


@kernel
def stretch(state: Rows, growth: Floats) -> None:
    """Lane by lane, grow x - centre by the share growth[0], and `implicit` by the share growth[1]."""
    x, centre, implicit = state.x, state.centre, state.implicit
    for row in range(len(x)):
        for c in range(0, x.shape[1], WIDTH):
            residual = axpy(-1, load(centre, row, c), load(x, row, c))
            gain = multiply(load(growth, 1, c), load(implicit, row, c))
            store(x, row, c, multiply_add(load(growth, 0, c), residual, axpy(1, gain, load(x, row, c))))
            store(centre, row, c, axpy(1, gain, load(centre, row, c)))
            store(implicit, row, c, axpy(1, gain, load(implicit, row, c)))


class Effects(NamedTuple):
    """Sparse features and what each adds to the prior mean of a row that has it."""

    masses: Floats  # the sum of the squares of the amounts that the rows have of it
    groups: Indices  # each feature's row of `precisions`
    precisions: Floats
    y: Floats


class Members(NamedTuple):
    """The rows that have each feature from `first` on. In entry e, row u has the amount weights[e] * scales[u]."""

    first: int
    entries: Sparse
    weights: Floats  # empty for all ones
    scales: Floats


@kernel
def draw_effects(
    members: Members, effects: Effects, precision: Floats, relaxation: float, key: int, e: Floats, pair: Floats
) -> None:
    """Draw each y[j] in turn, keeping current the residuals e = x - centre, which have this precision in each lane.

    `pair` is scratch space of two rows.
    """
    first, (starts, rows, _), weights, scales = members
    masses, groups, own, y = effects
    lanes, rho, spread = y.shape[1], np.float32(relaxation), np.float32(np.sqrt(1 - relaxation**2))
    weighted, last = len(weights) > 0, np.uint64(len(rows) - 1)

    def visit(entry: int, c: int, d: int) -> tuple[np.uint32, np.float32]:
        """Return the entry's row and amount, and ask for a later row."""
        row, later = np.uint32(rows[entry]), rows[min(np.uint64(entry) + np.uint64(AHEAD), last)]
        prefetch(e, later, c)
        prefetch(e, later, d)
        return row, scales[row] * weights[entry] if weighted else scales[row]

    for j in range(first, first + len(starts) - 1):
        span = range(np.uint64(starts[j - first]), np.uint64(starts[j - first + 1]))
        mass, group = masses[j], np.uint32(groups[j])
        for c in range(0, lanes, 2 * WIDTH):  # two vectors at a time halve the trips to memory
            d, pull, next_pull = min(c + WIDTH, lanes - WIDTH), splat(0), splat(0)
            for entry in span:
                row, share = visit(entry, c, d)
                pull, next_pull = axpy(share, load(e, row, c), pull), axpy(share, load(e, row, d), next_pull)
            store(pair, 0, c, pull)
            store(pair, 0, d, next_pull)
        _fill_normal(pair, key, j)
        for k in range(len(precision)):
            variance = np.float32(1) / (own[group, k] + precision[k] * mass)
            offset = y[j, k] - variance * precision[k] * (pair[0, k] + mass * y[j, k])
            pair[0, k] = offset + rho * offset - spread * np.sqrt(variance) * pair[1, k]
            y[j, k] -= pair[0, k]
        for c in range(0, lanes, 2 * WIDTH):
            d = min(c + WIDTH, lanes - WIDTH)
            change, next_change = load(pair, 0, c), load(pair, 0, d)
            for entry in span:
                row, share = visit(entry, c, d)
                new, next_new = axpy(share, change, load(e, row, c)), axpy(share, next_change, load(e, row, d))
                store(e, row, c, new)
                store(e, row, d, next_new)


@kernel
def _fill_normal(pair: Floats, key: int, row: int) -> None:
    """Fill pair[1] with standard normals. One SplitMix64 hash picks four quantiles."""
    lanes = pair.shape[1]
    for k in range(0, lanes, 4):
        bits = np.uint64(key) + np.uint64(row * lanes + k) * np.uint64(0x9E3779B97F4A7C15)
        bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        bits ^= bits >> np.uint64(31)
        for part in range(4):
            pair[1, np.uint64(k + part)] = QUANTILES[(bits >> np.uint64(16 * part)) & np.uint64(4095)]
