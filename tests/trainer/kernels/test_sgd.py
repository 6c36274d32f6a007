import numpy as np
import pytest
from scipy.sparse import csr_array

from penchant.linalg.vectors import aligned_zeros
from penchant_trainer.kernels.sgd import Parameters, Problem, Steps, epoch
from penchant_trainer.sets import as_sparse

USERS, ITEMS, FEATURES, BIASES = 7, 9, 6, 5


def sparse(dense):
    return as_sparse(csr_array(dense))


def plain_epoch(problem, w, parameters, steps, users):
    """Step every parameter of every rating, one rating at a time."""
    b, q, p, y, a = (array.astype(float) for array in parameters)
    squared_error = 0
    for u in users:
        for n in range(problem.ratings.starts[u], problem.ratings.starts[u + 1]):
            i, slots, x, own = problem.ratings.columns[n], problem.slots[n], problem.x[n], w[u] != 0
            dev = problem.deviations[n] if len(problem.deviations) else 0
            q_i, z = q[i].copy(), p[u] + w[u] @ y + dev * a[u]
            e = problem.ratings.values[n] - x @ b[slots] - q_i @ z
            squared_error += e**2
            b[slots] = steps.b_keeps * b[slots] + steps.b_rates * e * x
            q[i] = steps.keep * q_i + steps.rate * e * z
            p[u] = steps.keep * p[u] + steps.p_rate * e * q_i
            y[own] = steps.y_keep * y[own] + steps.rate * e * np.outer(w[u, own], q_i)
            if len(problem.deviations):
                a[u] = steps.keep * a[u] + steps.rate * e * dev * q_i
    return (b, q, p, y, a), squared_error


@pytest.mark.parametrize("rank", [0, 3, 20])
@pytest.mark.parametrize("terms", [0, 2])
@pytest.mark.parametrize("drifts", [False, True])
def test_an_epoch_equals_a_plain_step_for_each_rating(rank, terms, drifts):
    rng = np.random.default_rng(0)
    ratings = sparse(rng.normal(size=(USERS, ITEMS)) * (rng.random((USERS, ITEMS)) < 0.6))
    w = rng.normal(size=(USERS, FEATURES)) * (rng.random((USERS, FEATURES)) < 0.5)
    w[0] = 0
    count = len(ratings.values)
    slots = np.array([rng.permutation(BIASES)[:terms] for _ in range(count)], np.int32)
    x, deviations = rng.standard_normal((count, terms), np.float32), rng.standard_normal(count * drifts, np.float32)
    problem = Problem(ratings, sparse(w), slots, x, deviations)
    parameters = Parameters(
        rng.standard_normal(BIASES, np.float32), *(aligned_zeros(n, rank) for n in (ITEMS, USERS, FEATURES, USERS))
    )
    for factors in parameters[1:]:
        factors[:, :rank] = rng.normal(0, 0.2, (len(factors), rank))
    steps = Steps(0.05, 0.03, np.float32([0.04, 0.02][:terms]), 0.97, 0.99, np.float32([0.9, 0.95][:terms]))
    users = rng.permutation(USERS).astype(np.int32)

    expected, squared_error = plain_epoch(problem, w, parameters, steps, users)

    assert epoch(problem, parameters, steps, users, aligned_zeros(2, rank)) == pytest.approx(squared_error, rel=1e-4)
    for found, wanted in zip(parameters, expected, strict=True):
        np.testing.assert_allclose(found, wanted, atol=1e-5, equal_nan=False)
