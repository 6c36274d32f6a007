"""The conditional draws of the `gibbs` model. Noise depends on a key and a row alone, never on a thread."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from penchant.domain.arrays import Floats, Sparse
from penchant.linalg.compiled import kernel
from penchant.linalg.normal_equations import BATCH, Problem, accumulate, factor, squared_error, substitute
from penchant.linalg.vectors import WIDTH, aligned_zeros, axpy, load, splat, store

QUANTILES = np.array([NormalDist().inv_cdf((step + 0.5) / 4096) for step in range(4096)], np.float32)


class Rows(NamedTuple):
    """What `draw_rows` reads and writes for each row."""

    x: Floats
    centre: Floats  # the prior mean
    weight: Floats  # the precision of the row's ratings
    mean: Floats  # out: the conditional mean
    error: Floats  # out: the weighted squared error of the new x


def draw_rows(problem: Problem, precision: Floats, state: Rows, relaxation: float, key: int, rows: range) -> None:
    """Draw these rows of x, each from Normal(centre, precision^-1) times its likelihood."""
    lanes = state.x.shape[1]
    scratch = tuple(aligned_zeros(count, lanes) for count in (BATCH, lanes, lanes, lanes, lanes, 2))
    scratch[2][: len(precision), : len(precision)] = precision
    _draw_rows(problem, state, relaxation, key, rows.start, rows.stop, scratch)


@kernel
def _draw_rows(
    problem: Problem, state: Rows, relaxation: float, key: int, start: int, stop: int, scratch: tuple[Floats, ...]
) -> None:
    x, centre, weight, mean, error = state
    batch, gram, prior, system, steps, pair = scratch
    size, rho, spread = problem.size, np.float32(relaxation), np.float32(np.sqrt(1 - relaxation**2))
    for row in range(start, stop):
        accumulate(problem, row, batch, gram)
        for c in range(0, x.shape[1], WIDTH):
            pull = splat(0)
            for j in range(size):
                pull = axpy(centre[np.uint64(row), j], load(prior, j, c), pull)
            store(pair, 0, c, pull)
        for j in range(size):
            prior[j, np.uint64(size)] = pair[0, j]
        factor(gram, float(weight[row]), prior, size, system, steps)
        _fill_normal(pair, key, row)
        for j in range(size):
            pair[1, j] /= np.sqrt(system[j, j])
        substitute(steps, size, pair)
        u = np.uint64(row)
        for j in range(size):
            mean[u, j] = pair[0, j]
            x[u, j] = pair[0, j] - rho * (x[u, j] - pair[0, j]) + spread * pair[1, j]
        error[u] = squared_error(gram, size, x, row)


def draw_effects(
    members: Sparse, precision: Floats, own: Floats, relaxation: float, key: int, y: Floats, residuals: Floats
) -> None:
    """Draw each feature's effect y[j] in turn, keeping the residuals x - centre current.

    Row j of `members` lists the rows that have the feature, and how much. Lane by lane, a residual has this
    `precision` and an effect its `own`.
    """
    _draw_effects(members, precision, own, relaxation, key, y, residuals, aligned_zeros(2, y.shape[1]))


@kernel
def _draw_effects(
    members: Sparse, precision: Floats, own: Floats, relaxation: float, key: int, y: Floats, e: Floats, pair: Floats
) -> None:
    starts, rows, amounts = members
    lanes, rho, spread = y.shape[1], np.float32(relaxation), np.float32(np.sqrt(1 - relaxation**2))
    for j in range(len(y)):
        span = range(np.uint64(starts[j]), np.uint64(starts[j + 1]))
        mass = np.float32(0)
        for entry in span:
            mass += amounts[entry] * amounts[entry]
        for c in range(0, lanes, WIDTH):
            pull = splat(0)
            for entry in span:
                pull = axpy(amounts[entry], load(e, rows[entry], c), pull)
            store(pair, 0, c, pull)
        _fill_normal(pair, key, j)
        for k in range(len(precision)):
            variance = np.float32(1) / (own[k] + precision[k] * mass)
            offset = y[j, k] - variance * precision[k] * (pair[0, k] + mass * y[j, k])
            pair[0, k] = offset + rho * offset - spread * np.sqrt(variance) * pair[1, k]
            y[j, k] -= pair[0, k]
        for c in range(0, lanes, WIDTH):
            change = load(pair, 0, c)
            for entry in span:
                store(e, rows[entry], c, axpy(amounts[entry], change, load(e, rows[entry], c)))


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
