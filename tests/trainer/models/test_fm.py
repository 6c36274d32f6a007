"""`fm` and `bfm`: each feature recovers the structure that it alone can."""

from dataclasses import replace

import numpy as np
import pytest

from penchant.domain.errors import InputError
from penchant.domain.events import Events
from penchant.domain.records import Description
from penchant.domain.scale import Scale
from penchant_trainer.fitting import fit_model
from penchant_trainer.machine import sampler
from penchant_trainer.metrics import rmse
from penchant_trainer.models import configure
from penchant_trainer.run import Run
from penchant_trainer.splits import hold_out
from penchant_trainer.synthetic import plant
from tests.datasets import dataset
from tests.trainer.models.matrices import completed, observed, planted_matrix

USERS, ITEMS = 60, 40


def fit(data, name="fm", **parameters):
    return fit_model(configure(name, {"rank": 3, "iterations": 40} | parameters), data, Run())


def sign(numbers):
    return numbers % 2 * 2 - 1


@pytest.mark.parametrize("count", [False, True])
def test_bfm_recovers_planted_ratings(count):
    truth, ratings, seen = planted_matrix((80, 60))
    scorer = fit(observed(ratings, seen), "bfm", count=count)
    assert np.abs(completed(scorer, truth.shape) - truth)[~seen].mean() < 0.1 * truth.std()


@pytest.mark.parametrize("feature", ["rated", "user_count", "attributes", "time", "last_item"])
def test_a_feature_explains_how_items_are_rated(feature):
    rng = np.random.default_rng(0)
    chosen = [rng.permutation(ITEMS - 10)[: 10 + 15 * (user % 2)] + 10 * (user % 2) for user in range(USERS)]
    users, items = np.repeat(np.arange(USERS), [len(each) for each in chosen]), np.concatenate(chosen)
    first = np.append(True, np.diff(users) > 0)
    times = rng.random(len(users)) if feature == "time" else np.arange(len(users))
    cause = {"time": np.sign(times - np.median(times)), "last_item": ~first * sign(np.roll(items, 1))}
    ratings = 3 + cause.get(feature, sign(users)) * sign(items) + rng.normal(0, 0.1, len(users))
    described = [Description(str(user), {"kind": "ab"[user % 2]}) for user in range(USERS)]
    data = dataset(zip(users, items, ratings, times, strict=True), users=described)

    assert rmse(fit(data, features=["item", feature]), data.ratings, data.scale) < 0.2
    assert rmse(fit(data, features=["item"]), data.ratings, data.scale) > 0.7


def test_items_are_told_apart_by_count_and_an_unrated_one_by_its_attributes():
    rows = [(user, item, 3 + sign(user) * sign(item)) for user in range(USERS) for item in range(ITEMS)]
    rows = [(user, item, rating) for user, item, rating in rows if item % 2 or user < 20]
    described = [Description(str(item), {"kind": "ab"[item % 2]}) for item in range(ITEMS + 1)]
    data = dataset(rows, items=described)
    assert rmse(fit(data, features="user+item_count"), data.ratings, data.scale) < 0.1
    users, new = data.user_ids.find_all(["0", "1"]), data.item_ids.find_all([str(ITEMS)] * 2)
    np.testing.assert_allclose(fit(data, features="user,attributes").predict(users, new), [4, 2], atol=0.1)


@pytest.mark.parametrize(("task", "most"), [("regression", 0.8), ("ranking", 0.8), ("classification", 0.9)])
def test_every_task_returns_ratings_on_the_scale(task, most):
    def stretched(events):
        return replace(events, values=events.values * 100 - 1000)

    train, test = hold_out(plant(150, 80, 3700).dataset())
    train, test = replace(train, ratings=stretched(train.ratings), scale=Scale(-900, -500)), stretched(test)
    assert rmse(fit(train, task=task), test, train.scale) < most * test.values.std()


@pytest.mark.parametrize("task", ["regression", "ranking", "classification"])
@pytest.mark.parametrize("rows", [[("a", "x", 2, 5)], [("a", "x", 2, np.nan), ("b", "x", 4, 7)]])
def test_every_task_and_feature_copes_with_a_rating_or_two(task, rows):
    data = dataset(rows)
    scorer = fit(data, task=task, features="user item rated time last_item user_count item_count attributes")
    strangers = Events(np.array([0, -1], np.int32), np.array([-1, 0], np.int32), np.full(2, data.ratings.values.mean()))
    assert rmse(scorer, strangers, data.scale) < 1


@pytest.mark.parametrize("name", ["fm", "bfm"])
def test_a_few_dozen_ratings_of_mere_noise_give_predictions_near_the_mean(name):
    rng = np.random.default_rng(0)
    seen = rng.random((14, 14)) < 0.2
    data = dataset([(*pair, rng.integers(1, 6), rng.random()) for pair in np.argwhere(seen)])
    predicted = completed(fit(data, name, rank=10), data.shape)
    assert np.sqrt(np.mean((predicted - data.ratings.values.mean()) ** 2)) < 0.2 * data.ratings.values.std()


def test_an_unknown_feature_is_refused_with_the_known_ones():
    with pytest.raises(InputError, match="last_item"):
        configure("fm", {"features": "user+mood"})


def test_a_rank_that_needs_too_much_memory_is_refused(monkeypatch):
    monkeypatch.setattr(sampler, "MOST_BYTES", 10_000)
    with pytest.raises(InputError, match="rank 100"):
        fit(dataset([("a", "x", 2)]), rank=100)
