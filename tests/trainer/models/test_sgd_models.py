"""The models that share the descent each recover the structure that they are made for."""

from dataclasses import replace

import numpy as np
import pytest

from penchant.domain.errors import DivergenceError, InputError
from penchant.domain.events import Events
from penchant.domain.features import Features
from penchant.scoring.temporal import DAY
from penchant_trainer.metrics import predictions, rmse
from penchant_trainer.models.asymmetric_svd import AsymmetricSvd
from penchant_trainer.models.content import Content
from penchant_trainer.models.funk_svd import FunkSvd
from penchant_trainer.models.svd_plus_plus import SvdPlusPlus
from penchant_trainer.models.time_svd_plus_plus import TimeSvdPlusPlus
from penchant_trainer.run import Run
from penchant_trainer.splits import hold_out
from penchant_trainer.synthetic import plant
from tests.datasets import dataset, table

DATA = plant(300, 100, 11_000).dataset()
TRAIN, TEST = hold_out(DATA)


def error(model, train=TRAIN, test=TEST):
    return rmse(model.fit(train, Run()), test, train.scale)


def set_aside(rows):
    return DATA.with_ratings(DATA.ratings.take(~rows)), DATA.ratings.take(rows)


def without_user_attributes(data):
    return replace(data, user_features=Features.of({}, data.shape[0]))


@pytest.mark.parametrize(
    ("kind", "parameters"),
    [(FunkSvd, {}), (FunkSvd, {"biases": False}), (SvdPlusPlus, {}), (TimeSvdPlusPlus, {}), (AsymmetricSvd, {})],
)
def test_noiseless_planted_ratings_are_recovered(kind, parameters):
    rng = np.random.default_rng(0)
    truth = 3 + rng.normal(0, 0.6, (200, 2)) @ rng.normal(0, 0.6, (2, 60))
    rows = [(user, item, truth[user, item], rng.random()) for user, item in np.argwhere(rng.random(truth.shape) < 0.7)]
    model = kind(rank=4, iterations=100, decay=1, regularization=0.005, **parameters)
    assert error(model, *hold_out(dataset(rows))) < 0.12  # the mean alone is off by 0.5


def test_funk_svd_without_biases_gives_a_stranger_the_mean():
    scorer = FunkSvd(biases=False).fit(TRAIN, Run())
    np.testing.assert_allclose(scorer.predict(np.full_like(TEST.users, -1), TEST.items), TRAIN.ratings.values.mean())


def test_svd_plus_plus_weighs_its_sets_as_its_formula_says():
    repeated = Events(np.int32([0, 0, 0]), np.int32([5, 5, TRAIN.ratings.items[0]]), np.array([1.0, 9.0, 2.0]))
    data = replace(TRAIN, interactions=repeated)
    chosen, described = np.zeros(data.shape), np.zeros((data.shape[0], len(data.user_features)))
    chosen[data.ratings.users, data.ratings.items] = chosen[0, 5] = 1
    for user in range(data.shape[0]):
        described[user, data.user_features.rows.row(user)[0]] = 1
    expected = np.hstack(
        [chosen / np.sqrt(chosen.sum(1))[:, None], 0.4 * described / np.sqrt(described.sum(1))[:, None]]
    )
    np.testing.assert_allclose(SvdPlusPlus().design(data).features.toarray(), expected, rtol=1e-6, equal_nan=False)


def test_svd_plus_plus_knows_a_user_with_no_ratings_by_their_attributes():
    train, test = set_aside(DATA.ratings.users % 5 == 0)
    assert error(SvdPlusPlus(), train, test) < 0.93 * error(SvdPlusPlus(), without_user_attributes(train), test)


@pytest.mark.parametrize("kind", [SvdPlusPlus, AsymmetricSvd])
def test_a_user_with_no_ratings_is_known_by_their_interactions(kind):
    rng = np.random.default_rng(0)
    views = table([(user, f"trailer {user % 2}", 1) for user in range(1000)])
    rows = [(user, item, 4 if (user + item) % 2 else 2) for user in range(1000) for item in rng.choice(10, 3)]
    data = dataset(rows, interactions=views)
    new = data.ratings.users % 5 == 0
    train, test = data.with_ratings(data.ratings.take(~new)), data.ratings.take(new)
    assert np.corrcoef(predictions(kind().fit(train, Run()), test, data.scale), test.values)[0, 1] > 0.9


def test_content_scores_an_item_with_no_ratings_by_its_attributes():
    train, test = set_aside(DATA.ratings.items % 5 == 0)
    assert error(Content(), train, test) < 0.93 * error(FunkSvd(), train, test)


def test_content_recovers_ratings_that_attributes_alone_decide():
    rng, ratings = np.random.default_rng(0), DATA.ratings
    genres = np.arange(DATA.shape[1]) % 4
    tastes = 3 + np.array([-0.6, -0.2, 0.2, 0.6]) + rng.normal(0, 0.5, (DATA.shape[0], 4))
    ratings = replace(ratings, values=DATA.scale.clip(tastes[ratings.users, genres[ratings.items]]))
    features = Features.of({item: {"genre": str(genre)} for item, genre in enumerate(genres)}, len(genres))
    new = ratings.items % 5 == 0
    train = replace(DATA, ratings=ratings.take(~new), item_features=features)
    assert error(Content(), train, ratings.take(new)) < 0.2  # the mean alone is off by 0.67


def test_content_refuses_items_with_no_attributes():
    with pytest.raises(InputError, match="item attributes"):
        Content().fit(replace(TRAIN, item_features=Features.of({}, TRAIN.shape[1])), Run())


@pytest.mark.parametrize("effect", ["drift", "taste", "mood", "fashion"])
def test_time_svd_plus_plus_recovers_each_time_effect(effect):
    rng, ratings = np.random.default_rng(0), DATA.ratings
    days = rng.integers(6, size=len(ratings))
    users, items = (rng.choice([-1, 1], (count, 6)) for count in DATA.shape)
    shifts = {
        "drift": users[ratings.users, 0] * (days - 2.5) / 2.5,
        "taste": users[ratings.users, 0] * items[ratings.items, 0] * (days - 2.5) / 2.5,
        "mood": users[ratings.users, days],
        "fashion": items[ratings.items, days],
    }
    timed = replace(ratings, values=3 + shifts[effect], times=1.6e9 + 100 * DAY * days)
    train, test = hold_out(DATA.with_ratings(timed))
    assert error(TimeSvdPlusPlus(iterations=100, decay=1), train, test) < 0.5 * error(SvdPlusPlus(), train, test)


@pytest.mark.parametrize("times", [None, np.full(len(TRAIN.ratings), np.nan)], ids=["none", "all missing"])
def test_time_svd_plus_plus_without_times_is_svd_plus_plus(times):
    train = TRAIN.with_ratings(replace(TRAIN.ratings, times=times))
    timed, plain = (predictions(kind().fit(train, Run()), TEST, train.scale) for kind in (TimeSvdPlusPlus, SvdPlusPlus))
    np.testing.assert_array_equal(timed, plain)


def test_time_svd_plus_plus_takes_ratings_of_which_some_have_no_time():
    times = np.where(np.arange(len(TRAIN.ratings)) % 2, TRAIN.ratings.times, np.nan)
    assert error(TimeSvdPlusPlus(), TRAIN.with_ratings(replace(TRAIN.ratings, times=times))) < 1.05 * error(FunkSvd())


@pytest.mark.parametrize("kind", [FunkSvd, SvdPlusPlus, TimeSvdPlusPlus, AsymmetricSvd, Content])
def test_heavy_tailed_ratings_do_not_make_the_descent_diverge(kind):
    values = np.random.default_rng(0).pareto(0.7, len(TRAIN.ratings))
    run = Run()
    kind().fit(TRAIN.with_ratings(replace(TRAIN.ratings, values=values)), run)
    assert run.curve[-1] < 1.05 * values.std()


def test_a_step_that_is_too_large_is_reported():
    with pytest.raises(DivergenceError, match="learning_rate"):
        FunkSvd(learning_rate=1, spread=1).fit(TRAIN, Run())
