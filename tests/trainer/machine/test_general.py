"""The factorization machine on any sparse matrix."""

import numpy as np
import pytest
from scipy.sparse import coo_matrix, csr_array
from scipy.special import ndtr

from penchant.domain.errors import InputError
from penchant_trainer.machine import FactorizationMachine

TRAIN, TEST = slice(0, 2000), slice(2000, None)


@pytest.fixture(scope="module")
def planted():
    """Return real-valued features, of which a row has about five, and scores that are mostly interactions."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(2500, 20)) * (rng.random((2500, 20)) < 0.25)
    v, w = rng.normal(0, 0.6, (20, 2)), rng.normal(0, 0.2, 20)
    return csr_array(x), 0.5 + x @ w + np.einsum("nj,jl,nl->n", x, np.triu(v @ v.T, 1), x)


def noise(deviation):
    return np.random.default_rng(1).normal(0, deviation, 2500)


@pytest.mark.parametrize("deviation", [0, 0.3])
def test_regression_recovers_planted_scores_in_any_units(planted, deviation):
    x, scores = planted
    x, targets = (x * np.logspace(-20, 20, 20)).tocsr(), 1e6 * (7 + scores + noise(deviation))
    fitted = FactorizationMachine(rank=3).fit(x[TRAIN], targets[TRAIN], fields=np.arange(20) % 3)
    assert np.abs(fitted.predict(x[TEST]) / 1e6 - 7 - scores[TEST]).mean() < 0.05 * scores.std()


def test_classification_recovers_planted_probabilities(planted):
    x, scores = planted
    fitted = FactorizationMachine(rank=2, task="classification").fit(x[TRAIN], (scores + noise(1) > 0)[TRAIN])
    assert np.abs(fitted.predict(x[TEST]) - ndtr(scores[TEST])).mean() < 0.06


@pytest.mark.parametrize("size", [2, 50])
def test_ranking_learns_from_the_order_within_queries_alone(planted, size):
    x, scores = planted
    queries = np.arange(2500) // size
    grades = np.exp(scores + noise(0.3) + 3 * np.sin(queries))

    def agreement(task, **labels):
        fitted = FactorizationMachine(rank=2, task=task).fit(x[TRAIN], grades[TRAIN], **labels)
        return np.corrcoef(fitted.predict(x[TEST]), scores[TEST])[0, 1]

    assert agreement("ranking", queries=queries[TRAIN]) > 0.95 > agreement("regression")


def test_the_seed_decides_the_fit_and_the_matrix_is_left_alone():
    x = coo_matrix(([1.0, 2, 0, 4], ([0, 0, 1, 2], [0, 0, 1, 1])), (3, 3))
    first, again, other = (FactorizationMachine().fit(x, [1, 2, 3], seed=seed).predict(x) for seed in (1, 1, 2))
    assert first.tolist() == again.tolist() != other.tolist()
    assert x.data.tolist() == [1, 2, 0, 4]


@pytest.mark.parametrize(
    ("task", "features", "targets", "labels", "message"),
    [
        ("regression", [[1, np.nan]], [1], {}, "finite numbers"),
        ("regression", [1, 2], [1, 2], {}, "matrix"),
        ("regression", [["a"]], [1], {}, "not a matrix of numbers"),
        ("regression", np.empty((0, 2)), [], {}, "at least one row"),
        ("regression", np.eye(2), [1], {}, "each of the 2 rows"),
        ("regression", np.eye(2), [1, np.nan], {}, "one number within"),
        ("regression", np.eye(2), [1, 1e300], {}, "one number within"),
        ("regression", np.eye(2), [1, 2], {"fields": [0]}, "each of the 2 columns"),
        ("regression", np.eye(2), [1, 2], {"queries": [0, 0]}, "ranking"),
        ("ranking", np.eye(2), [1, 2], {"queries": [0]}, "each of the 2 rows"),
        ("classification", np.eye(2), [1, 2], {}, "0 and 1"),
    ],
)
def test_bad_input_is_refused(task, features, targets, labels, message):
    with pytest.raises(InputError, match=message):
        FactorizationMachine(task=task).fit(features, targets, **labels)


def test_predicting_needs_the_same_columns():
    with pytest.raises(InputError, match="2 columns, not 3"):
        FactorizationMachine(iterations=1).fit(np.eye(2), [1, 2]).predict(np.eye(3))
