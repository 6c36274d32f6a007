from dataclasses import replace

import numpy as np
import pytest

from penchant.domain.dataset import Dataset
from penchant.domain.events import Events, Table
from penchant.domain.features import Features
from penchant.domain.scale import Scale
from penchant_trainer.fitting import fit_model
from penchant_trainer.metrics import rmse
from penchant_trainer.models.gibbs import Gibbs
from penchant_trainer.run import Run
from penchant_trainer.splits import hold_out
from penchant_trainer.synthetic import plant
from tests.datasets import dataset

QUICK = Gibbs(rank=6, iterations=30)


def fit(data, model=QUICK, **run):
    return fit_model(model, data, Run(**run))


def test_planted_ratings_are_recovered_alike_on_any_threads():
    planted, curve = plant(1500, 200, 150_000), []
    train, test = hold_out(planted.dataset())
    one, three, other = fit(train, curve=curve), fit(train, threads=3), fit(train, seed=1)
    assert rmse(one, test, train.scale) < 1.07 * planted.best_rmse()
    np.testing.assert_array_equal(one.users, three.users)
    np.testing.assert_array_equal(one.items, three.items)
    assert not np.array_equal(one.users, other.users)
    assert len(curve) == QUICK.iterations
    assert curve[0] > curve[-1] == pytest.approx(planted.best_rmse(), rel=0.05)


def test_the_rated_sets_may_be_drawn_seldom():
    train, test = hold_out(plant(500, 200, 30_000).dataset())
    usual, seldom = (
        rmse(fit(train, QUICK.model_copy(update={"rated_set_every": n})), test, train.scale) for n in (1, 8)
    )
    assert usual != seldom == pytest.approx(usual, rel=0.01)


def cold_users():
    """Return data in which a fifth of the users have no ratings, and their ratings."""
    data = plant(500, 80, 11_000).dataset()
    cold = data.ratings.users % 5 == 0
    bare = replace(data.with_ratings(data.ratings.take(~cold)), user_features=Features.of({}, 500))
    return bare, data.user_features, data.ratings.take(cold)


def test_attributes_speak_for_a_user_with_no_ratings():
    bare, features, test = cold_users()
    described = replace(bare, user_features=features)
    assert rmse(fit(described), test, bare.scale) < 0.93 * rmse(fit(bare), test, bare.scale)


def test_interactions_speak_for_a_user_with_no_ratings():
    bare, _, test = cold_users()
    touched = replace(bare, interactions=plant(500, 80, 11_000).dataset().ratings)
    assert rmse(fit(touched), test, bare.scale) < 0.99 * rmse(fit(bare), test, bare.scale)


def test_a_stranger_gets_what_users_usually_give():
    bare, _, _ = cold_users()
    ratings, items = bare.ratings, np.arange(80, dtype=np.int32)
    usual = np.bincount(ratings.items, ratings.values) / np.bincount(ratings.items)
    assert np.corrcoef(fit(bare).predict(np.full(80, -1, np.int32), items), usual)[0, 1] > 0.85


def test_a_stranger_is_not_an_extrapolation_from_busy_users():
    """All users but one are busy, and the less so the kinder. That trend must not be followed down to no ratings."""
    rng = np.random.default_rng(0)
    counts = np.append(rng.integers(30, 120, 299), 1)
    kindness = np.append(-np.log(counts[:-1] / 60), 0)
    rows = [
        (user, item, kindness[user] + rng.normal(0, 0.3))
        for user, count in enumerate(counts)
        for item in rng.choice(150, count, replace=False)
    ]
    predicted = fit(dataset(rows)).predict(np.full(150, -1, np.int32), np.arange(150, dtype=np.int32))
    assert kindness.min() < predicted.mean() < kindness.max()


def test_a_users_bias_carries_to_items_that_nobody_has_rated():
    """Where most items have one rater, who rated an item explains it as well as the rater's bias does."""
    rng = np.random.default_rng(0)
    users, biases = np.arange(100, dtype=np.int32).repeat(40), rng.standard_normal(100)
    events = Events(users, np.arange(4000, dtype=np.int32), biases[users] + rng.normal(0, 0.3, 4000))
    names = [f"{number:04}" for number in range(4000)]
    scorer = fit(Dataset.assemble(Table(names[:100], names, events), Scale(-9, 9)))
    predicted = scorer.predict(np.arange(100, dtype=np.int32), np.full(100, -1, np.int32))
    assert np.sqrt(np.mean((predicted - biases) ** 2)) < 0.2


@pytest.mark.parametrize("model", [Gibbs(rank=0), Gibbs(iterations=1), Gibbs(rank=126, iterations=12)], ids=str)
@pytest.mark.parametrize("pairs", [["ax", "ay", "az"], ["ax", "bx", "cx"], ["ax", "by", "cz"]], ids=str)
def test_extreme_sizes_stay_near_the_ratings(model, pairs):
    data = dataset([(*pair, rating) for pair, rating in zip(pairs, (3, 4, 5), strict=True)])
    assert rmse(fit(data, model), data.ratings, data.scale) < 1.7


def test_the_default_rank_falls_with_density():
    dense, sparse = plant(100, 60, 2500).dataset(), plant(3000, 2000, 8000).dataset()
    widths = [fit(data, Gibbs(iterations=12)).users.shape[1] for data in (dense, sparse)]
    assert widths == [64, 32]
