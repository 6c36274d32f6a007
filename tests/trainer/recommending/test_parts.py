"""Each fitted part against a dense statement of its formula."""

import numpy as np
import pytest
from scipy.optimize import check_grad
from scipy.sparse import csr_array

from penchant_trainer.recommending import links, mixing
from penchant_trainer.recommending.image import fit_image, precisions_of
from penchant_trainer.recommending.implicit_als import fit_implicit_als
from penchant_trainer.recommending.picks import PickMatrix
from penchant_trainer.recommending.regression import effects
from penchant_trainer.run import Run
from tests.recommenders import fit, planted_recommender, planted_split


@pytest.fixture(scope="module")
def picks():
    return PickMatrix.of(planted_split()[0])


def weighted_gram(picks):
    x, weights = picks.as_csr().toarray(), picks.user_counts.clip(1) ** -0.5
    return x.T @ (x * weights[:, None]) * len(picks) / (weights @ picks.user_counts)


def test_ease_is_each_items_ridge_regression_on_the_others(picks, monkeypatch):
    monkeypatch.setattr(links, "HEAD_SIZE", 30)
    together = links.Cooccurrence.of(picks, Run())
    gram = weighted_gram(picks)[np.ix_(together.members, together.members)]

    found = together.ease(50)

    assert picks.item_counts[together.members].min() >= np.delete(picks.item_counts, together.members).max()
    system = gram[1:, 1:] + np.diag(50 + links.DROPOUT * gram.diagonal()[1:])
    np.testing.assert_allclose(found[:, 0], [0, *np.linalg.solve(system, gram[1:, 0])], atol=1e-5)


def test_neighbours_are_the_strongest_links_of_each_item(picks):
    expected = (
        weighted_gram(picks) / (picks.item_counts[:, None] + links.DOUBT) / picks.item_counts**links.POPULARITY_POWER
    )
    np.fill_diagonal(expected, 0)

    neighbours = links.Cooccurrence.of(picks, Run()).neighbours

    for item in (0, 100, 239):
        columns, values = neighbours.row(item)
        np.testing.assert_allclose(values, expected[item, columns], rtol=1e-4)
        np.testing.assert_allclose(values, np.sort(expected[item])[::-1][: links.NEIGHBOURS], rtol=1e-4)


def test_long_histories_are_sampled(picks, monkeypatch):
    whole = links.Cooccurrence.of(picks, Run()).gram
    monkeypatch.setattr(links, "LONGEST_HISTORY", 40)

    sampled = links.Cooccurrence.of(picks, Run()).gram

    assert 0.2 * whole.sum() < sampled.sum() < 0.9 * whole.sum()
    assert np.corrcoef(whole.ravel(), sampled.ravel())[0, 1] > 0.9


def test_implicit_als_solves_each_user_over_all_pairs(picks):
    users, items, _ = fit_implicit_als(picks, 8, confidence=4, regularization=10, sweeps=3, run=Run())

    picked = picks.as_csr().toarray()[17]
    weighted = items.T * (1 + 4 * picked)
    np.testing.assert_allclose(
        users[17], np.linalg.solve(weighted @ items + 10 * np.eye(8), weighted @ picked), atol=1e-4
    )


def test_effects_are_a_weighted_ridge_regression():
    rng = np.random.default_rng(0)
    sets, targets, weights = (
        np.float32(rng.random((200, 6)) < 0.3),
        rng.standard_normal((200, 3), np.float32),
        rng.random(200),
    )
    targets[:, 2] = 0

    found = effects(csr_array(sets), targets, weights, 2.0)

    weighted = sets.T * weights
    np.testing.assert_allclose(found, np.linalg.solve(weighted @ sets + 2 * np.eye(6), weighted @ targets), atol=1e-4)


def test_the_image_of_a_factor_scorer_reproduces_it(picks):
    (data, test), scorer = planted_split(), planted_recommender().scorer

    _, users, items = fit_image(data, picks, scorer, 0.5, precisions_of(), Run())

    found = data.scale.liked + 0.5 * np.einsum("nk,nk->n", users[test.users], items[test.items])
    assert np.std(found - scorer.predict(test.users, test.items)) < 0.03  # the ratings vary by about 1


def test_the_mix_is_tuned_with_the_true_gradient(monkeypatch):
    errors, minimize = [], mixing.minimize

    def checking(loss, start, **options):
        error = check_grad(lambda point: loss(point)[0], lambda point: loss(point)[1], start, epsilon=2e-3)
        errors.append(error / np.linalg.norm(loss(start)[1]))
        return minimize(loss, start, **options)

    monkeypatch.setattr(mixing, "minimize", checking)
    monkeypatch.setattr(links, "HEAD_SIZE", 60)
    fit(planted_split()[0])

    assert errors[0] < 0.02
