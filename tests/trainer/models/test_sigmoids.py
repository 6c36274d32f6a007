"""The models with a sigmoid link, against their formulas on a dense matrix."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import expit, logit

from penchant_trainer.fitting import fit_model
from penchant_trainer.models import configure
from penchant_trainer.models.adam import SPREAD, backpropagate
from penchant_trainer.run import Run
from tests.trainer.models.matrices import completed, observed, planted_matrix


def stars(scores):
    return 1 + 4 * expit(scores)


@pytest.mark.parametrize("link", ["sigmoid", "plain"])
@pytest.mark.parametrize(("reduction", "rank"), [("sum", 20), ("mean", 2)])
def test_adam_agrees_with_its_dense_formula(link, reduction, rank):
    _, ratings, seen = planted_matrix((30, 20), stars)
    rng, reduce = Run().rng(), {"sum": lambda size: 1, "mean": lambda size: 1 / size}[reduction]
    x = SPREAD * rng.standard_normal((50, rank), np.float32).astype(float)
    p, q, mean, square = x[:30], x[30:], 0, 0
    predict = stars if link == "sigmoid" else lambda scores: scores
    for step in range(1, 16):
        slopes = 4 * expit(p @ q.T) * expit(-p @ q.T) if link == "sigmoid" else 1
        pulls = reduce(seen.sum()) * seen * (predict(p @ q.T) - ratings) * slopes
        gradient = np.vstack([pulls @ q + 0.2 * reduce(p.size) * p, pulls.T @ p + 0.5 * reduce(q.size) * q])
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
        x -= 0.05 * mean / (1 - 0.9**step) / np.sqrt(square / (1 - 0.999**step))

    parameters = {"link": link, "reduction": reduction, "rank": rank, "iterations": 15, "learning_rate": 0.05}
    parameters |= {"user_regularization": 0.2, "item_regularization": 0.5, "standardize": False}
    scorer = fit_model(configure("als-sigmoid", parameters), observed(ratings, seen), Run())

    np.testing.assert_allclose(completed(scorer, ratings.shape), predict(p @ q.T), atol=1e-3)


def test_backpropagation_gives_the_gradient_of_the_deep_link():
    rng = np.random.default_rng(0)
    scores, targets, layers = rng.normal(size=9), rng.random(9), np.array([[1, 0.3], [4, -1], [3, -2]])

    def loss(scores, layers):
        for w, b in layers.reshape(-1, 2):
            scores = expit(w * scores + b)
        return np.sum((scores - targets) ** 2) / 2

    squared_error, by_score, by_layer = backpropagate(layers, targets, scores)
    assert squared_error == pytest.approx(2 * loss(scores, layers))
    np.testing.assert_allclose(by_score, approx_fprime(scores, loss, 1e-7, layers), atol=1e-6)
    expected = approx_fprime(layers.ravel(), lambda changed: loss(scores, changed), 1e-7)
    np.testing.assert_allclose(by_layer.ravel(), [0, 0, *expected[2:]], atol=1e-6)


def test_gauss_newton_agrees_with_its_dense_formula():
    _, ratings, seen = planted_matrix((30, 20), lambda scores: stars(0.5 + scores / 2))
    mu, deviation = logit((ratings[seen].mean() - 1) / 4), ratings[seen].std()

    def step(x, other, ratings, seen, penalties):
        for row, (given, rated) in enumerate(zip(ratings, seen, strict=True)):
            design = np.column_stack([other[rated, :-1], np.ones(rated.sum())])
            z = mu + other[rated, -1] + design @ x[row]
            jacobian = 4 * (expit(z) * expit(-z))[:, None] * design / deviation
            descent = jacobian.T @ (given[rated] - stars(z)) / deviation - penalties * x[row]
            x[row] += np.linalg.solve(jacobian.T @ jacobian + np.diag(penalties), descent)

    p, q = np.zeros((30, 3)), np.column_stack([Run().rng().normal(0, 0.1, (20, 2)), np.zeros(20)])
    for _ in range(4):
        step(p, q, ratings, seen, np.array([2, 2, 1]))
        step(q, p, ratings.T, seen.T, np.array([3, 3, 4]))

    parameters = {"rank": 2, "iterations": 4, "user_regularization": 2, "item_regularization": 3}
    parameters |= {"user_bias_regularization": 1, "item_bias_regularization": 4}
    scorer = fit_model(configure("als-sigmoid-bias", parameters), observed(ratings, seen), Run())

    expected = stars(mu + p[:, -1:] + q[:, -1] + p[:, :-1] @ q[:, :-1].T)
    np.testing.assert_allclose(completed(scorer, ratings.shape), expected, atol=1e-3)


@pytest.mark.parametrize("name", ["als-sigmoid", "deep-sigmoid", "als-sigmoid-bias"])
def test_recovers_planted_ratings_that_no_plain_model_of_their_rank_can(name):
    truth, ratings, seen = planted_matrix((80, 60), lambda scores: stars(2 * scores))

    def miss(name, **parameters):
        parameters |= {"rank": 2, "iterations": 200, "user_regularization": 0.1, "item_regularization": 0.1}
        scorer = fit_model(configure(name, parameters), observed(ratings, seen), Run())
        return np.sqrt(np.mean((completed(scorer, truth.shape) - truth)[~seen] ** 2))

    assert miss(name) < 0.1
    assert miss("als-sigmoid", link="plain") > 0.25
