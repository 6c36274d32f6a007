from dataclasses import replace

import numpy as np
import pytest

from penchant.domain.dataset import Dataset, renumber
from penchant.domain.events import Events, Table
from penchant.domain.scale import Scale
from penchant_trainer.recommending import drift
from penchant_trainer.run import Run
from tests.recommenders import fit

USERS, ITEMS, EACH = 1000, 60, 12
SCALE = Scale(-20, 20)


def arrivals(first_noise):
    """Users come one after another, give half of their ratings at once with this noise, and the rest much later."""
    rng = np.random.default_rng(0)
    users, first = np.arange(USERS, dtype=np.int32).repeat(EACH), np.arange(USERS * EACH) % 2 == 0
    items = rng.random((USERS, ITEMS)).argsort()[:, :EACH].ravel().astype(np.int32)
    ratings = rng.normal(size=ITEMS)[items] + rng.normal(0, np.where(first, first_noise, 1))
    events = Events(users, items, ratings, users + np.where(first, 0, 0.15 * USERS))
    return Table(list(map(str, range(USERS))), list(map(str, range(ITEMS))), events.take(events.times < USERS))


def newcomers_covered(table, *, times):
    later = table.events.times >= 0.9 * USERS
    data = Dataset.assemble(table.take(~later), SCALE)
    if not times:
        data = data.with_ratings(replace(data.ratings, times=None))
    test = renumber(table.take(later), data.user_ids, data.item_ids)
    test = test.take(test.users < 0)
    _, lows, highs = fit(data, "als-bias", rank=0)[0].predict_all(test.users, test.items)
    return np.mean((lows <= test.values) & (test.values <= highs))


def test_intervals_hold_for_newcomers_who_are_harder_to_predict_than_known_users():
    table = arrivals(first_noise=3)

    assert newcomers_covered(table, times=False) < 0.86
    assert 0.88 < newcomers_covered(table, times=True) < 0.93


def test_a_steady_audience_widens_next_to_nothing():
    assert 0 <= drift.widening(Dataset.assemble(arrivals(first_noise=1), SCALE), Run()).sum() < 0.05


def test_a_sample_of_the_ratings_with_times_is_enough(monkeypatch):
    data = Dataset.assemble(arrivals(first_noise=3), SCALE)
    whole = drift.widening(data, Run())
    data.ratings.times[::11] = np.nan
    monkeypatch.setattr(drift, "MOST_RATINGS", 6000)

    assert drift.widening(data, Run()).sum() == pytest.approx(whole.sum(), rel=0.5)
