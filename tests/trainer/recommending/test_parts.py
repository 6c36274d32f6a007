"""Each fitted part against a dense statement of its formula."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import check_grad
from scipy.sparse import csr_array

from penchant.domain.dataset import Dataset
from penchant.domain.events import Events
from penchant.scoring.history import merge
from penchant_trainer.recommending import links, mixing
from penchant_trainer.recommending.image import fit_image, precisions_of
from penchant_trainer.recommending.implicit_als import fit_implicit_als
from penchant_trainer.recommending.picks import PickMatrix
from penchant_trainer.recommending.regression import effects
from penchant_trainer.run import Run
from tests.recommenders import fit, planted, planted_recommender, planted_split


@pytest.fixture(scope="module")
def picks():
    return PickMatrix.of(planted_split()[0])


def test_picks_are_what_serving_makes_of_each_users_history(monkeypatch):
    rng, ratings = np.random.default_rng(0), planted().ratings
    who, what = rng.integers(50, size=(2, 3000), dtype=np.int32)
    views = replace(ratings, events=Events(who, what, rng.random(3000)))
    data = Dataset.assemble(ratings, planted_split()[0].scale, views)
    monkeypatch.setattr("penchant_trainer.recommending.picks.EVENTS_AT_ONCE", 500)

    picks = PickMatrix.of(data)

    totals = np.bincount(50 * who + what, views.events.values)
    assert picks.usual_weight == pytest.approx(np.median(totals[totals > 0]))
    for user in range(data.shape[0]):
        rated, touched = (events.take(events.users == user) for events in (data.ratings, data.interactions))
        expected = merge(rated.items, rated.values, touched.items, touched.values, picks.usual_weight)
        own = slice(*picks.by_user.starts[user : user + 2])
        np.testing.assert_array_equal([*picks.by_user.row(user), picks.ratings[own]], expected)
        np.testing.assert_array_equal(picks.regards[own], picks.regard.shares(expected.ratings))


def weighted_gram(picks):
    x, weights = picks.as_csr().toarray(), picks.user_counts.clip(1) ** -0.5
    return x.T @ (x * weights[:, None]) * len(picks) / (weights @ picks.user_counts)


def test_ease_is_each_items_ridge_regression_on_the_others(picks, monkeypatch):
    monkeypatch.setattr(links, "HEAD_SIZE", 30)
    monkeypatch.setattr(links, "PICKS_AT_ONCE", 5000)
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


def test_past_the_budget_only_the_neighbours_of_popular_items_are_sampled(picks, monkeypatch):
    whole = links.Cooccurrence.of(picks, Run())
    monkeypatch.setattr(links, "FREE_WORK", 0.7 * np.square(picks.user_counts).sum())
    monkeypatch.setattr(links, "WORK_A_PICK", 0)

    sampled = links.Cooccurrence.of(picks, Run())

    np.testing.assert_array_equal(sampled.gram, whole.gram)
    rarest, commonest = picks.item_counts.argmin(), picks.item_counts.argmax()
    np.testing.assert_array_equal(sampled.neighbours.row(rarest), whole.neighbours.row(rarest))
    found, expected = (each.neighbours.row(commonest)[1] for each in (sampled, whole))
    assert not np.array_equal(found, expected)
    assert found.sum() == pytest.approx(expected.sum(), rel=0.2)


def test_the_sample_keeps_to_the_budget(picks, monkeypatch):
    monkeypatch.setattr(links, "FREE_WORK", 0)
    monkeypatch.setattr(links, "WORK_A_PICK", 20)

    weights, lots, bars = links._sample(picks.by_user, np.float32(picks.user_counts**-0.5), picks.item_counts, Run())

    users, items = picks.as_csr().nonzero()
    work = picks.user_counts[users] @ (lots[users] * bars[items] < weights[users])
    assert work == pytest.approx(20 * len(picks), rel=0.25)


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


def test_the_image_of_a_factor_scorer_reproduces_it():
    (data, test), scorer = planted_split(), planted_recommender().scorer

    _, users, items = fit_image(data, scorer, 0.5, precisions_of(), Run())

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
