"""What every model and the default blend must do. A model in the registry is tested here at once."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from penchant.artifacts.codec import decode, encode
from penchant.domain.dataset import Dataset
from penchant.domain.events import Events
from penchant.domain.features import Features
from penchant.domain.ids import Ids
from penchant.domain.records import Description
from penchant.domain.scale import Scale
from penchant_trainer.fitting import fit_model, fit_scorer
from penchant_trainer.metrics import predictions, rmse, root_mean_square
from penchant_trainer.models import MODELS, model_class
from penchant_trainer.recipe import Member, Recipe, load_recipe
from penchant_trainer.run import Run
from penchant_trainer.splits import hold_out
from penchant_trainer.synthetic import plant
from tests.datasets import dataset

TRAIN, TEST = hold_out(plant(150, 80, 3700).dataset())
ITEMS = [Description(item, {"genre": "Drama"}) for item in "xyz"]


@pytest.fixture(params=[*MODELS, "default"])
def name(request):
    return request.param


def fit(name, data, **run):
    recipe = Recipe.of(Member.of(name, {})) if name in MODELS else load_recipe(name)
    return fit_scorer(recipe, data, Run(**run))


@cache
def fitted(name):
    return fit(name, TRAIN)


@cache
def with_and_without_a_crawler(items=4000):
    """The usual ratings with a longer catalogue, then with a new user too, who has rated all of it."""
    stars = np.random.default_rng(0).choice(TRAIN.ratings.values, items)
    user, times = np.full(items, TRAIN.shape[0], np.int32), np.full(items, np.nan)
    crawl = Events(user, np.arange(items, dtype=np.int32), stars, times)
    plain = Dataset(
        *(Ids.of([str(number) for number in range(count)]) for count in (TRAIN.shape[0] + 1, items)),
        TRAIN.scale,
        TRAIN.ratings,
        Events.empty(),
        Features.of({}, TRAIN.shape[0] + 1),
        Features.of({item: {"half": str(item % 2)} for item in range(items)}, items),
    )
    return plain, plain.with_ratings(Events.joined([TRAIN.ratings, crawl]))


def indices(*numbers):
    return np.array(numbers, np.int32)


@pytest.mark.parametrize(("low", "high"), [(1, 5), (0, 1), (-10, 10), (1e6, 3e6)])
def test_default_parameters_beat_the_mean_on_any_scale(name, low, high):
    def stretch(events):
        return replace(events, values=low + (events.values - 1) / 4 * (high - low))

    train, test = replace(TRAIN, ratings=stretch(TRAIN.ratings), scale=Scale(low, high)), stretch(TEST)
    scorer = fitted(name) if train.scale == TRAIN.scale else fit(name, train)
    assert rmse(scorer, test, train.scale) < 0.97 * root_mean_square(test.values - train.ratings.values.mean())


@pytest.mark.parametrize("name", [name for name in MODELS if "iterations" in model_class(name).model_fields])
def test_the_learning_curve_ends_at_the_training_error(name):
    curve, stretched = [], replace(TRAIN.ratings, values=10 * TRAIN.ratings.values)
    train = replace(TRAIN, ratings=stretched, scale=Scale(10, 50))
    error = rmse(fit_model(model_class(name)(), train, Run(curve=curve)), stretched, train.scale)
    assert curve[0] > curve[-1] == pytest.approx(error, rel=0.3)  # one draw fits worse than their mean


@pytest.mark.parametrize("name", ["als", "als-bias", "nnr"])
def test_a_default_that_follows_the_density_withstands_one_user_who_rates_everything(name):
    plain, crawled = with_and_without_a_crawler()
    errors = [rmse(fit(name, data), TEST, TRAIN.scale) for data in (plain, crawled)]
    assert errors[1] < 1.05 * errors[0]


def test_threads_do_not_change_the_model(name):
    threaded = fit(name, TRAIN, threads=3)
    np.testing.assert_array_equal(
        predictions(threaded, TEST, TRAIN.scale), predictions(fitted(name), TEST, TRAIN.scale)
    )


@pytest.mark.parametrize("user", [0, -1], ids=["known", "unknown"])
def test_a_prediction_ignores_the_rest_of_its_batch(name, user):
    users, items = indices(user, 5, user, user), indices(4, 0, -1, 2)
    alone = [fitted(name).predict(users[[n]], items[[n]])[0] for n in range(4)]
    np.testing.assert_allclose(fitted(name).predict(users, items), alone, rtol=1e-5, equal_nan=False)
    assert len(fitted(name).predict(indices(), indices())) == 0


def test_strangers_get_an_ordinary_rating(name):
    assert fitted(name).predict(indices(-1), indices(-1))[0] == pytest.approx(TRAIN.ratings.values.mean(), abs=0.6)


@pytest.mark.parametrize("time", [np.nan, 0, 4e9])
def test_a_missing_or_distant_time_does_no_harm(name, time):
    test = replace(TEST, times=np.full(len(TEST), float(time)))
    assert rmse(fitted(name), test, TRAIN.scale) < 1.1 * rmse(fitted(name), TEST, TRAIN.scale)


@pytest.mark.parametrize("rating", [0, 4, -42])
@pytest.mark.parametrize("pairs", [["ax"], ["ax", "ay", "bx", "bz", "cy"]])
def test_a_few_equal_ratings_predict_themselves(name, pairs, rating):
    data = dataset([(user, item, rating) for user, item in pairs], items=ITEMS)
    predicted = predictions(fit(name, data), data.ratings, data.scale)
    np.testing.assert_allclose(predicted, rating, atol=0.25 * data.scale.width)


def test_a_stored_scorer_predicts_the_same(name):
    arrays = []
    stored = encode(fitted(name), lambda array: arrays.append(array.copy()) or len(arrays) - 1)
    loaded = decode(stored, arrays.__getitem__)
    np.testing.assert_array_equal(predictions(loaded, TEST, TRAIN.scale), predictions(fitted(name), TEST, TRAIN.scale))
