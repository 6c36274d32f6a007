import numpy as np
import pytest

from penchant.domain.errors import InputError
from penchant_trainer.metrics import rmse
from penchant_trainer.models import knn
from penchant_trainer.models.item_knn import ItemKnn
from penchant_trainer.models.user_knn import UserKnn
from penchant_trainer.run import Run
from penchant_trainer.splits import hold_out
from penchant_trainer.synthetic import plant
from tests.datasets import dataset

SMALL = plant(25, 20, 150).dataset()

pytestmark = pytest.mark.parametrize("kind", [ItemKnn, UserKnn])


def with_a_crawler(kind, size=60):
    """One user has rated nearly every item, and the others a few; for `user-knn`, the reverse."""
    rng = np.random.default_rng(0)
    seen = rng.random((size // 2, size)) < 4 / size
    seen[0] = rng.random(size) < 0.9
    return dataset([(*pair, rng.uniform(1, 5)) for pair in np.argwhere(seen.T if kind.by_user else seen)])


def plain_correction(errors, model):
    """Correct each cell from the columns most like its own. Missing errors are NaN."""
    rated, e = 1.0 * ~np.isnan(errors), np.nan_to_num(errors)
    n, squares = rated.T @ rated, (e**2).T @ rated
    with np.errstate(invalid="ignore", divide="ignore"):
        s = np.where(n > 1, (n - 1) / (n - 1 + model.shrinkage) * (e.T @ e) / np.sqrt(squares * squares.T), 0)
    np.fill_diagonal(s, 0)
    correction = np.zeros(errors.shape)
    for u, i in np.ndindex(errors.shape):
        candidates = np.argsort(-s[i])[: model.candidates]
        near = [j for j in candidates if s[i, j] > 0 and rated[u, j]][: model.neighbours]
        correction[u, i] = s[i, near] @ e[u, near] / (model.damping + s[i, near].sum()) if near else 0
    return correction


@pytest.mark.parametrize(
    "parameters", [{}, {"neighbours": 2, "damping": 0}, {"candidates": 4, "neighbours": 3, "shrinkage": 1}]
)
@pytest.mark.parametrize("search_cost", [knn.SEARCH_COST, 1])
def test_the_correction_equals_a_dense_statement(kind, parameters, search_cost, monkeypatch):
    monkeypatch.setattr(knn, "SEARCH_COST", search_cost)
    data = SMALL if search_cost > 1 else with_a_crawler(kind)
    model, ratings = kind(**parameters), data.ratings
    baseline, correction = model.fit(data, Run()).members
    errors = np.full(data.shape, np.nan)
    errors[ratings.users, ratings.items] = ratings.values - baseline.predict(ratings.users, ratings.items)
    expected = plain_correction(errors.T, model).T if kind.by_user else plain_correction(errors, model)
    expected = np.pad(expected, (0, 1))  # the unknown user and item
    cells = np.random.default_rng(0).permutation(list(np.ndindex(expected.shape)))
    users, items = np.ascontiguousarray(cells.T - 1, np.int32)

    found = correction.predict(users, items)

    assert expected.any()
    np.testing.assert_allclose(found, expected[users, items], atol=1e-5, equal_nan=False)


def test_planted_groups_of_users_and_items_are_recovered(kind):
    rng = np.random.default_rng(0)
    tastes = rng.integers(1, 6, (5, 5))
    rows = [(user, item, tastes[user % 5, item % 5]) for user, item in np.argwhere(rng.random((150, 150)) < 0.6)]
    train, test = hold_out(dataset(rows))
    assert rmse(kind(neighbours=10, damping=0).fit(train, Run()), test, train.scale) < 0.1  # the mean is off by 1.4


def test_one_crawler_does_not_cost_the_square_of_its_ratings(kind, monkeypatch):
    monkeypatch.setattr(knn, "MAX_PRODUCTS", 1000**2 // 4)
    assert len(kind().fit(with_a_crawler(kind, 1000), Run()).members[1].similar.values) > 100


@pytest.mark.parametrize(("limit", "advice"), [("MAX_PRODUCTS", "factor model"), ("MAX_SIMILARITIES", "candidates")])
def test_data_past_a_limit_is_refused(kind, limit, advice, monkeypatch):
    monkeypatch.setattr(knn, limit, 100)
    with pytest.raises(InputError, match=advice):
        kind().fit(SMALL, Run())
