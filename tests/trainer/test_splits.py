import numpy as np
import pytest

from penchant.domain.errors import InputError
from penchant_trainer.splits import Folds, hold_out
from penchant_trainer.synthetic import plant
from tests.datasets import dataset

DATA = plant(200, 100, 6000).dataset()


def pairs(data, events):
    return {(data.user_ids[user], data.item_ids[item]) for user, item in zip(events.users, events.items, strict=True)}


def test_a_tenth_is_held_out_and_stays_so_as_ratings_arrive():
    grid = [(user, item, 3) for user in range(100) for item in range(50)]
    before, after = dataset(grid), dataset([*grid, ("0 first", "0 first", 3)])
    held_out = pairs(before, hold_out(before)[1])
    assert 430 < len(held_out) < 570
    assert held_out == pairs(after, hold_out(after)[1]) - {("0 first", "0 first")}


def test_random_folds_test_each_rating_once_and_never_train_on_it():
    tested = []
    for train, test in Folds(DATA, 3, "random", seed=0):
        assert pairs(DATA, train.ratings) == pairs(DATA, DATA.ratings) - pairs(DATA, test)
        tested += pairs(DATA, test)
    assert sorted(tested) == sorted(pairs(DATA, DATA.ratings))


def test_folds_by_time_learn_from_the_past_alone():
    data = dataset([(t % 7, t % 11, 3, t) for t in range(60)], interactions=plant(5, 5, 9).ratings)
    spans = [
        (len(train.interactions), *map(np.max, (train.ratings.times, test.times)))
        for train, test in Folds(data, 3, "time", seed=0)
    ]
    assert spans == [(0, 29, 39), (0, 39, 49), (0, 49, 59)]


@pytest.mark.parametrize(("count", "kind", "cause"), [(5, "random", "too few"), (2, "time", "needs a time")])
def test_impossible_folds_are_refused(count, kind, cause):
    with pytest.raises(InputError, match=cause):
        Folds(dataset([(user, "x", 3) for user in range(4)]), count, kind, seed=0)
