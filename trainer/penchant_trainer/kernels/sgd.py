"""Stochastic gradient descent on a factor model whose users are sums of features."""

from typing import NamedTuple

import numpy as np

from penchant.domain.arrays import Floats, Indices, Sparse
from penchant.linalg.compiled import kernel
from penchant.linalg.vectors import WIDTH, axpy, load, multiply, multiply_add, splat, store, total


class Problem(NamedTuple):
    """r(u, i) = sum of x_m b[slot_m] + q_i . (p_u + s_u + dev a_u),   s_u = sum of w_uf y_f."""

    ratings: Sparse  # a row for each user
    features: Sparse  # w: a row for each user, with no feature twice
    slots: Indices  # (ratings, terms): the bias that each term of each rating uses
    x: Floats  # (ratings, terms)
    deviations: Floats  # dev, for each rating; empty for a model without a


class Parameters(NamedTuple):
    """The matrices' rows are whole vectors."""

    b: Floats
    q: Floats
    p: Floats
    y: Floats
    a: Floats


class Steps(NamedTuple):
    """With error e, a step moves each parameter v that the rating uses to `keep * v + rate * e * dr/dv`."""

    rate: float
    p_rate: float  # 0 for a model without p
    b_rates: Floats  # for each term
    keep: float
    y_keep: float
    b_keeps: Floats


@kernel
def epoch(problem: Problem, parameters: Parameters, steps: Steps, users: Indices, s: Floats) -> float:
    """Take a step for each rating of these users in turn, and return the sum of the squared errors on the way.

    All of a user's features move along the same q_i, so their steps are taken on the sum `s[0]` and shared out
    when the user is done. The result is the same, and a rating costs no more for having many features.
    `s` is two rows of scratch.
    """
    ratings, features, slots, x, deviations = problem
    b, q, p, y, a = parameters
    keep, y_keep = splat(steps.keep), splat(steps.y_keep)
    lanes, drifts, squared_error = q.shape[1], len(deviations) > 0, 0.0
    for u in users:
        norm = _gather(features, u, y, s)
        for n in range(np.uint64(ratings.starts[u]), np.uint64(ratings.starts[u + 1])):
            i, e = ratings.columns[n], ratings.values[n]
            dev, products = deviations[n] if drifts else np.float32(0), splat(0)
            for k in range(0, lanes, WIDTH):
                z = axpy(1, load(p, u, k), load(s, 0, k))
                products = multiply_add(load(q, i, k), axpy(dev, load(a, u, k), z) if drifts else z, products)
            for m in range(slots.shape[1]):
                e -= x[n, m] * b[np.uint32(slots[n, m])]
            e -= total(products)
            squared_error += e * e

            for m in range(slots.shape[1]):
                slot = np.uint32(slots[n, m])
                b[slot] = steps.b_keeps[m] * b[slot] + steps.b_rates[m] * e * x[n, m]
            step, p_step = np.float32(steps.rate) * e, np.float32(steps.p_rate) * e
            for k in range(0, lanes, WIDTH):
                q_i, p_u, s_u = load(q, i, k), load(p, u, k), load(s, 0, k)
                z = axpy(1, p_u, s_u)
                if drifts:
                    z = axpy(dev, load(a, u, k), z)
                    store(a, u, k, axpy(step * dev, q_i, multiply(keep, load(a, u, k))))
                store(q, i, k, axpy(step, z, multiply(keep, q_i)))
                store(p, u, k, axpy(p_step, q_i, multiply(keep, p_u)))
                store(s, 0, k, axpy(step * norm, q_i, multiply(y_keep, s_u)))
        _share_out(features, u, y, s, norm, steps.y_keep ** float(ratings.starts[u + 1] - ratings.starts[u]))
    return squared_error


@kernel
def _gather(features: Sparse, u: int, y: Floats, s: Floats) -> np.float32:
    """Set both rows of s to the sum of w_uf y_f, and return the sum of w_uf^2."""
    entries, norm = range(features.starts[u], features.starts[u + 1]), np.float32(0)
    for k in range(0, y.shape[1], WIDTH):
        s_u = splat(0)
        for entry in entries:
            s_u = axpy(features.values[entry], load(y, features.columns[entry], k), s_u)
        store(s, 0, k, s_u)
        store(s, 1, k, s_u)
    for entry in entries:
        norm += features.values[entry] * features.values[entry]
    return norm


@kernel
def _share_out(features: Sparse, u: int, y: Floats, s: Floats, norm: np.float32, kept: float) -> None:
    """Give each feature its part of the move from s[1] to s[0], over which all shrank by `kept`."""
    for k in range(0, y.shape[1], WIDTH):
        moved = axpy(-kept, load(s, 1, k), load(s, 0, k))
        for entry in range(features.starts[u], features.starts[u + 1]):
            f = features.columns[entry]
            store(y, f, k, axpy(features.values[entry] / norm, moved, multiply(splat(kept), load(y, f, k))))
