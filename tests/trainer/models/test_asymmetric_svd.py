"""Asymmetric SVD scores anyone from their history by its own formula, and is served that way."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from penchant.scoring.history import History
from penchant_trainer.fitting import fit_recipe
from penchant_trainer.metrics import predictions, root_mean_square
from penchant_trainer.models.asymmetric_svd import AsymmetricSvd
from penchant_trainer.recipe import Member, Recipe
from penchant_trainer.recommending import fit_recommender
from penchant_trainer.run import Run
from penchant_trainer.splits import hold_out
from penchant_trainer.synthetic import plant

EVERYONE, TEST = hold_out(plant(400, 60, 9000).dataset())
TRAIN = EVERYONE.with_ratings(EVERYONE.ratings.take(EVERYONE.ratings.users % 5 > 0))
ITEMS = np.arange(TRAIN.shape[1], dtype=np.int32)


@cache
def recommender():
    fit = fit_recipe(Recipe.of(Member.of("asymmetric-svd", {})), TRAIN, Run())
    return fit_recommender(TRAIN, fit.scorer, fit.held_out, Run())[0]


def history(user, touched=()):
    own = EVERYONE.ratings.take(EVERYONE.ratings.users == user)
    return History(own.items, own.values, np.array(touched, np.int32), np.ones(len(touched)))


def by_formula(scorer, history):
    q, c = scorer.items[:-1, :-2], scorer.items[:-1, -1]
    b = sum(history.ratings - scorer.mean - c[history.rated]) / (scorer.shrinkage + len(history.rated))
    baseline, seen, taste = scorer.mean + b + c, {*history.rated, *history.touched}, np.zeros(q.shape[1])
    for j, rating in zip(history.rated, history.ratings, strict=True):
        taste += (rating - baseline[j]) * scorer.rated_factors[j] / np.sqrt(len(history.rated))
    for j in seen:
        taste += scorer.implicit_factors[j] / np.sqrt(len(seen))
    return TRAIN.scale.clip(baseline + q @ taste)


def test_the_users_of_training_are_scored_by_the_formula():
    scorer = recommender().scorer
    trained = TRAIN.scale.clip(scorer.predict(np.ones_like(ITEMS), ITEMS))
    np.testing.assert_allclose(trained, by_formula(scorer, history(1)), atol=1e-4)


@pytest.mark.parametrize(
    ("user", "now"),
    [
        (-1, history(0)),
        (-1, history(0, touched=[3, 3, 50])),
        (-1, History(touched=np.int32([3, 50]), weights=np.ones(2))),
        (301, history(302)),
        (301, history(301, touched=range(40, 60))),
    ],
    ids=["new", "new with views", "views alone", "other ratings", "more views"],
)
def test_a_new_or_changed_user_is_served_by_the_formula(user, now):
    served = recommender().ratings(recommender().profile(user, now), ITEMS)
    np.testing.assert_allclose(served, by_formula(recommender().scorer, now), atol=1e-4)


def test_items_that_training_did_not_see_are_ignored():
    scorer, own = recommender().scorer, history(0)
    more = History(np.append(own.rated, [-1, 99]), np.append(own.ratings, [1, 5]), np.int32([-1, 60]), np.ones(2))
    np.testing.assert_array_equal(scorer.user_row(more), scorer.user_row(own))


def test_new_users_are_served_nearly_as_well_as_after_a_retrain():
    test = TEST.take(TEST.users % 5 == 0)
    retrained = predictions(AsymmetricSvd().fit(EVERYONE, Run()), test, TRAIN.scale)
    as_strangers = predictions(recommender().scorer, replace(test, users=np.full_like(test.users, -1)), TRAIN.scale)
    profiles = [recommender().profile(-1, history(user)) for user in range(0, TRAIN.shape[0], 5)]
    served = recommender().predict_all(TRAIN.shape[0] + test.users // 5, test.items, None, profiles)[0]
    errors = [root_mean_square(each - test.values) for each in (served, retrained, as_strangers)]
    assert errors[0] < errors[1] + 0.02 < errors[2] - 0.1
