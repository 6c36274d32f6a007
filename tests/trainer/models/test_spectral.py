"""The models on a truncated SVD, against their formulas on a dense matrix."""

import numpy as np
import pytest

from penchant_trainer.fitting import fit_model
from penchant_trainer.models import configure
from penchant_trainer.models.cells import Cells
from penchant_trainer.models.spectral import LowRank, Truncation
from penchant_trainer.run import Run
from tests.datasets import dataset
from tests.trainer.models.matrices import completed, observed, planted_matrix


def truncated(matrix, rank, threshold=0.0):
    u, s, vt = np.linalg.svd(matrix, full_matrices=False)
    return u[:, :rank] * (s[:rank] - threshold).clip(0) @ vt[:rank]


def svd(z, seen, rank, iterations):
    x = np.zeros_like(z)
    for _ in range(iterations):
        x = truncated(np.where(seen, z, x), rank)
    return x


def svp(z, seen, rank, iterations, learning_rate):
    x = np.zeros_like(z)
    for _ in range(iterations):
        x = truncated(x + learning_rate * seen * (z - x), rank)
    return x


def nnr(z, seen, rank, iterations, learning_rate, threshold):
    x = y = np.zeros_like(z)
    for _ in range(iterations):
        y = y + learning_rate * seen * (z - x)
        x = truncated(y, rank, threshold)
    return x


def baseline(z, seen, rank, iterations, regularization):
    def solve(z, seen, q):
        ridge = regularization * np.eye(rank)
        return np.array([np.linalg.solve(q[s].T @ q[s] + ridge, q[s].T @ r[s]) for r, s in zip(z, seen, strict=True)])

    _, s, vt = np.linalg.svd(z)
    q = vt[:rank].T * np.sqrt(s[:rank])
    for _ in range(iterations):
        p = solve(z, seen, q)
        q = solve(z.T, seen.T, p)
    return p @ q.T


FORMULAS = [
    (svd, {"rank": 2, "iterations": 1}),
    (svd, {"rank": 2, "iterations": 20}),
    (svp, {"rank": 2, "iterations": 10, "learning_rate": 1.5}),
    (nnr, {"rank": 4, "iterations": 30, "learning_rate": 0.3, "threshold": 40}),
    (baseline, {"rank": 2, "iterations": 2, "regularization": 3}),
]


@pytest.mark.parametrize(("formula", "parameters"), FORMULAS)
@pytest.mark.parametrize(
    ("shape", "tolerance"), [((60, 8), 1e-4), ((80, 50), 0.01)], ids=["whole space", "one pass a step"]
)
def test_agrees_with_its_dense_formula(formula, parameters, shape, tolerance):
    _, ratings, seen = planted_matrix(shape)
    means, deviations = ratings.mean(axis=0, where=seen), ratings.std(axis=0, where=seen)
    x = formula(seen * (ratings - means) / deviations, seen, **parameters)

    scorer = fit_model(configure(formula.__name__, parameters | {"shrinkage": 0}), observed(ratings, seen), Run())

    assert x.std() > 0.2
    np.testing.assert_allclose(completed(scorer, shape), means + deviations * x, atol=tolerance)


@pytest.mark.parametrize("name", ["svd", "svp", "nnr", "baseline"])
def test_recovers_planted_ratings(name):
    truth, ratings, seen = planted_matrix((120, 80))
    parameters = {"nnr": {"threshold": 150, "learning_rate": 1}, "baseline": {"regularization": 0.1}}.get(name, {})
    scorer = fit_model(configure(name, parameters), observed(ratings, seen), Run())
    assert (completed(scorer, truth.shape) - truth)[~seen].std() < 0.2 * truth.std()


def test_shrinkage_counts_typical_ratings_and_an_unknown_user_gets_the_items_mean():
    data = dataset([("a", "x", 5), ("a", "y", 2), ("b", "y", 2)])
    scorer = fit_model(configure("svd", {"shrinkage": 3}), data, Run())
    predicted = scorer.predict(np.full(3, -1, np.int32), np.array([0, 1, -1], np.int32))
    np.testing.assert_allclose(predicted, [(5 + 3 * 3) / 4, (2 + 2 + 3 * 3) / 5, 3], rtol=1e-6)


@pytest.mark.parametrize("rank", [3, 20])
def test_truncates_a_sparse_plus_low_rank_matrix(rank):
    _, ratings, seen = planted_matrix((70, 40))
    rng, data = np.random.default_rng(0), observed(ratings, seen)
    plus = LowRank(*(rng.standard_normal((count, rank - 1), np.float32) for count in data.shape))
    left, right = Truncation(Cells(data, Run()), rank, rng).of(ratings[seen].astype(np.float32), plus)
    np.testing.assert_allclose(left @ right.T, truncated(seen * ratings + plus.left @ plus.right.T, rank), atol=0.01)
