"""Recommenders fitted on planted ratings."""

from functools import cache

import numpy as np

from penchant.scoring.history import History
from penchant_trainer.fitting import HeldOut, fit_model
from penchant_trainer.models import configure
from penchant_trainer.recommending import fit_recommender
from penchant_trainer.run import Run
from penchant_trainer.splits import hold_out
from penchant_trainer.synthetic import plant


def fit(data, model="gibbs", run=None, **parameters):
    """Return the recommender of one model, and its report."""
    run, (train, test) = run or Run(), hold_out(data)
    chosen = configure(model, parameters or ({"rank": 6, "iterations": 30} if model == "gibbs" else {}))
    return fit_recommender(data, fit_model(chosen, data, run), HeldOut(train, test, fit_model(chosen, train, run)), run)


@cache
def planted():
    return plant(600, 240, 16_000)


@cache
def planted_split():
    """Training data, and a fifth of the ratings that nothing has seen."""
    data = planted().dataset()
    aside = np.random.default_rng(0).random(len(data.ratings)) < 0.2
    return data.with_ratings(data.ratings.take(~aside)), data.ratings.take(aside)


@cache
def planted_recommender():
    return fit(planted_split()[0])[0]


def history_of(data, user):
    """What is stored of a planted user."""
    own = data.ratings.take(data.ratings.users == user)
    return History(own.items, own.values, attributes=planted().users[int(data.user_ids[user]) - 1].attributes)


def genres(data):
    """The genre of each planted item."""
    return np.array([planted().items[int(item) - 1].attributes["genres"][0] for item in data.item_ids])


def numbers(*items):
    return np.array(items, np.int32)
