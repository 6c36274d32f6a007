"""The inner loops of a factorization machine, whose features come in blocks.

A set of features x, with factors v and weights w, is summed up by its state (s, t):

    s = sum of x_j v_j        t = sum of x_j w_j + sum over j < l of x_j x_l v_j . v_l

Two sets together have the state (s + s', t + t' + s . s'), and t of all a case's features is its score. A state is
stored as s, then t in lane `rank`, then the lane `rank + 1` that multiplies the targets of its Gram matrix.
"""

from typing import NamedTuple

import numpy as np

from penchant.domain.arrays import Floats, Indices, Sparse
from penchant.linalg.compiled import kernel
from penchant.linalg.normal_equations import BATCH, factor, substitute
from penchant.linalg.vectors import (
    TILE,
    WIDTH,
    add_tile,
    aligned_zeros,
    axpy,
    load,
    multiply,
    multiply_add,
    splat,
    store,
    total,
)


class Cases(NamedTuple):
    """Case n joins the states members[n]."""

    states: Floats
    members: Indices  # (cases, blocks)
    rank: int


class Likelihood(NamedTuple):
    """With the other blocks fixed, the squared error of a block's row r is y' G y.

    y is states[r], and G the rank + 2 rows of `grams` from r * stride on.
    """

    states: Floats
    grams: Floats
    stride: int
    rank: int
    precision: float  # of the noise


class Group(NamedTuple):
    """Features with one prior: lane by lane, Normal(mean, 1 / precision)."""

    entries: Sparse  # for each feature, the block's rows that have it, and how much
    parameters: Floats  # (v, w) for each feature
    mean: Floats
    precision: Floats


def score(cases: Cases, out: Floats, span: range) -> None:
    """Set out[n] to t, for these cases."""
    _score(cases, out, span.start, span.stop, _mask(cases.rank), aligned_zeros(BATCH, cases.rank + 2))


def summarise(others: Cases, by_row: Sparse, bias: float, grams: Floats, rows: range) -> None:
    """Set the Gram matrix of each of these rows to the sum over its cases of z z', z = (s, 1, target - bias - t).

    `by_row` has the rows' targets, and `others` the rest of the same cases in the same order.
    """
    mask, lanes = _mask(others.rank), others.states.shape[1]
    scratch = mask, aligned_zeros(BATCH, lanes), aligned_zeros(lanes, lanes)
    _summarise(others, by_row, np.float32(bias), grams, rows.start, rows.stop, scratch)


def draw_features(likelihood: Likelihood, group: Group, noise: Floats, features: range) -> None:
    """Draw (v, w) of each of these features in turn from its conditional, and keep the states current.

    A feature that no case has gets the prior's mean.
    """
    mask, lanes = _mask(likelihood.rank), likelihood.states.shape[1]
    scratch = mask, *aligned_zeros(6 * lanes, lanes).reshape(6, lanes, lanes)
    _draw_features(likelihood, group, noise, features.start, features.stop, scratch)


def _mask(rank: int) -> Floats:
    """Return a row that keeps the lanes of s."""
    mask = aligned_zeros(1, rank + 2)
    mask[0, :rank] = 1
    return mask


@kernel
def _join(cases: Cases, first: int, count: int, mask: Floats, batch: Floats) -> None:
    """Set the rows of `batch` to the states of `count` cases."""
    states, members, rank = cases
    lanes, blocks = states.shape[1], members.shape[1]
    for n in range(count):
        case, crossed, c = np.uint64(first + n), splat(0), 0
        while c < lanes:
            joined, block = load(states, members[case, 0], c), 1
            while block < blocks:
                state = load(states, members[case, np.uint64(block)], c)
                crossed = multiply_add(multiply(load(mask, 0, c), state), joined, crossed)
                joined = axpy(1, state, joined)
                block += 1
            store(batch, n, c, joined)
            c += WIDTH
        if blocks > 1:
            batch[n, np.uint64(rank)] += total(crossed)


@kernel
def _score(cases: Cases, out: Floats, start: int, stop: int, mask: Floats, batch: Floats) -> None:
    for first in range(start, stop, BATCH):
        count = min(BATCH, stop - first)
        _join(cases, first, count, mask, batch)
        for n in range(count):
            out[np.uint64(first + n)] = batch[n, np.uint64(cases.rank)]


@kernel
def _summarise(
    others: Cases, by_row: Sparse, bias: np.float32, grams: Floats, start: int, stop: int, scratch: tuple[Floats, ...]
) -> None:
    (mask, batch, gram), (starts, _, targets) = scratch, by_row
    lanes, t, height = gram.shape[1], np.uint64(others.rank), others.rank + 2
    for row in range(start, stop):
        gram.fill(0)
        for first in range(starts[row], starts[row + 1], BATCH):
            count = min(BATCH, starts[row + 1] - first)
            _join(others, first, count, mask, batch)
            for n in range(count):
                batch[n, t + np.uint64(1)] = targets[np.uint64(first + n)] - bias - batch[n, t]
                batch[n, t] = 1
            for c in range(0, lanes, WIDTH):
                for j in range(0, height, TILE):
                    add_tile(gram, j, c, batch, batch, count)
        for c in range(0, lanes, WIDTH):
            for j in range(height):
                store(grams, row * height + j, c, load(gram, j, c))


@kernel
def _linearise(likelihood: Likelihood, group: Group, feature: int, mask: Floats, work: Floats, normal: Floats) -> None:
    """Set `normal` to the normal equations of a change d in the feature's parameters.

    In a row that has x of it, with a = s - x v, the state moves by J d = x (d + e_t a . d). So the matrix is the sum
    of J' G J = x^2 (G + a u' + u a'), where u = G e_t + G_tt a / 2, and the right-hand side that of -J' G y.
    """
    states, grams, stride, rank, _ = likelihood
    (starts, rows, amounts), lanes, t = group.entries, states.shape[1], np.uint64(rank)
    a, u, gradient, side = 0, 1, 2, 3  # the rows of `work`
    normal.fill(0)
    work.fill(0)
    for entry in range(np.uint64(starts[feature]), np.uint64(starts[feature + 1])):
        row, x = np.uint32(rows[entry]), amounts[entry]
        top, c = rows[entry] * stride, 0
        while c < lanes:
            rest = multiply(load(mask, 0, c), axpy(-x, load(group.parameters, feature, c), load(states, row, c)))
            store(work, a, c, multiply(splat(x), rest))
            half = axpy(grams[np.uint64(top + rank), t] * np.float32(0.5), rest, load(grams, top + rank, c))
            store(work, u, c, multiply(splat(x), half))
            summed = splat(0)
            for j in range(rank + 2):
                summed = axpy(states[row, j], load(grams, top + j, c), summed)
            store(work, gradient, c, summed)
            c += WIDTH
        c = 0
        while c < lanes:
            along, across = load(work, a, c), load(work, u, c)
            for j in range(rank + 1):
                term = axpy(x * x, load(grams, top + j, c), load(normal, j, c))
                store(normal, j, c, axpy(work[a, j], across, axpy(work[u, j], along, term)))
            pull = axpy(-x, load(work, gradient, c), load(work, side, c))
            store(work, side, c, axpy(-work[gradient, t], along, pull))
            c += WIDTH
    for j in range(rank + 1):
        normal[j, t + np.uint64(1)] = work[side, j]


@kernel
def _draw_features(
    likelihood: Likelihood, group: Group, noise: Floats, start: int, stop: int, scratch: tuple[Floats, ...]
) -> None:
    mask, work, normal, prior, system, steps, pair = scratch
    (starts, rows, amounts), parameters, mean, precision = group
    states, size = likelihood.states, likelihood.rank + 1
    lanes, t = states.shape[1], np.uint64(likelihood.rank)
    for feature in range(start, stop):
        f = np.uint64(feature)
        _linearise(likelihood, group, feature, mask, work, normal)
        for j in range(size):
            prior[j, j], prior[j, np.uint64(size)] = precision[j], precision[j] * (mean[j] - parameters[f, j])
        factor(normal, likelihood.precision, prior, size, system, steps)
        for j in range(size):
            pair[1, j] = noise[f, j] / np.sqrt(system[j, j]) if normal[t, t] > 0 else 0
        substitute(steps, size, pair)
        for j in range(size):
            pair[0, j] += pair[1, j]

        for entry in range(np.uint64(starts[f]), np.uint64(starts[feature + 1])):
            row, x, crossed, c = np.uint32(rows[entry]), amounts[entry], splat(0), 0
            while c < lanes:
                state, change = load(states, row, c), load(pair, 0, c)
                rest = multiply(load(mask, 0, c), axpy(-x, load(parameters, feature, c), state))
                crossed = multiply_add(rest, change, crossed)
                store(states, row, c, axpy(x, change, state))
                c += WIDTH
            states[row, t] += x * total(crossed)
        for c in range(0, lanes, WIDTH):
            store(parameters, feature, c, axpy(1, load(pair, 0, c), load(parameters, feature, c)))
