"""Stochastic gradient descent on a factor model whose users are sums of features."""

from typing import NamedTuple

import numpy as np

from penchant.domain.arrays import Floats, Indices, Sparse
from penchant.linalg.compiled import kernel


class Problem(NamedTuple):
    """r(u, i) = sum of x_m b[slot_m] + q_i . (z_u + dev a_u),   z_u = sum of w_uf y_f."""

    ratings: Sparse  # a row for each user
    features: Sparse  # w: a row for each user, with no feature twice
    slots: Indices  # (ratings, terms): the bias that each term of each rating uses
    x: Floats  # (ratings, terms)
    deviations: Floats  # dev, for each rating; empty for a model without a


class Parameters(NamedTuple):
    b: Floats
    q: Floats
    y: Floats
    a: Floats


@kernel
def epoch(
    problem: Problem,
    parameters: Parameters,
    users: Indices,
    rate: np.float32,
    keep: np.float32,
    term_rates: Floats,
    term_keeps: Floats,
    z: Floats,
    start: Floats,
) -> float:
    """Take a step for each rating of these users in turn, and return the sum of the squared errors on the way.

    With error e, a step moves each parameter v that the rating uses to `keep * v + rate * e * dr/dv`. All of a
    user's features move along the same q_i, so the steps are taken on their sum `z` and shared out when the user
    is done. That is the same result, at a cost for each rating that does not grow with the number of features.
    `z` and `start` are scratch vectors.
    """
    ratings, features, slots, x, deviations = problem
    b, q, y, a = parameters
    rank, drifts, squared_error = len(z), len(deviations) > 0, 0.0
    for u in users:
        norm = np.float32(0)
        z[:] = 0
        for entry in range(features.starts[u], features.starts[u + 1]):
            f, w = np.uint32(features.columns[entry]), features.values[entry]
            norm += w * w
            for k in range(rank):
                z[k] += w * y[f, k]
        for k in range(rank):
            start[k] = z[k]

        for n in range(np.uint64(ratings.starts[u]), np.uint64(ratings.starts[u + 1])):
            i, e = np.uint32(ratings.columns[n]), ratings.values[n]
            for m in range(len(term_rates)):
                e -= x[n, m] * b[np.uint32(slots[n, m])]
            if drifts:
                dev = deviations[n]
                for k in range(rank):
                    e -= q[i, k] * (z[k] + dev * a[u, k])
                for k in range(rank):
                    q_k, z_k, a_k = q[i, k], z[k], a[u, k]
                    q[i, k] = keep * q_k + rate * e * (z_k + dev * a_k)
                    z[k] = keep * z_k + rate * e * norm * q_k
                    a[u, k] = keep * a_k + rate * e * dev * q_k
            else:
                for k in range(rank):
                    e -= q[i, k] * z[k]
                for k in range(rank):
                    q_k, z_k = q[i, k], z[k]
                    q[i, k] = keep * q_k + rate * e * z_k
                    z[k] = keep * z_k + rate * e * norm * q_k
            for m in range(len(term_rates)):
                slot = np.uint32(slots[n, m])
                b[slot] = term_keeps[m] * b[slot] + term_rates[m] * e * x[n, m]
            squared_error += e * e

        kept = np.float32(np.float64(keep) ** float(ratings.starts[u + 1] - ratings.starts[u]))
        for k in range(rank):
            z[k] -= kept * start[k]
        for entry in range(features.starts[u], features.starts[u + 1]):
            f, share = np.uint32(features.columns[entry]), features.values[entry] / norm
            for k in range(rank):
                y[f, k] = kept * y[f, k] + share * z[k]
    return squared_error
