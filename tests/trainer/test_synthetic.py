import numpy as np
import pytest

from penchant.domain.errors import InputError
from penchant.domain.events import Events
from penchant_trainer import synthetic
from penchant_trainer.synthetic import plant

SHAPES = [(1, 1, 1), (5, 5, 25), (100, 3, 7), (3, 1000, 2900), (1000, 3, 2900), (3000, 500, 20_000)]


@pytest.mark.parametrize(("users", "items", "ratings"), SHAPES)
def test_there_are_exactly_as_many_distinct_pairs_as_asked_for(users, items, ratings, monkeypatch):
    monkeypatch.setattr(synthetic, "PIECE_RATINGS", 700)
    events = Events.joined(list(synthetic.Generator(users, items, ratings, 3, 0.5, 0).pieces()))
    assert len(events) == len(set(events.pair_keys())) == ratings
    assert set(events.users) <= set(range(users))
    assert set(events.items) <= set(range(items))
    assert set(events.values) <= {1, 2, 3, 4, 5}


def test_more_ratings_than_pairs_are_refused():
    with pytest.raises(InputError, match="too few pairs"):
        plant(5, 5, 26)


def test_the_seed_decides_everything():
    first, again, other = (plant(50, 40, 500, seed=seed).ratings.events for seed in (1, 1, 2))
    np.testing.assert_equal(vars(first), vars(again))
    assert (first.items != other.items).any()


def test_a_sparse_matrix_has_long_tails():
    events = plant(5000, 2000, 100_000).ratings.events
    by_user, by_item = np.bincount(events.users), np.bincount(events.items)
    assert by_user.min() >= 1
    assert by_user.max() > 50 * np.median(by_user)
    assert by_item.mean() > 5 * np.median(by_item)


def test_the_best_rmse_is_that_of_the_rounded_noise_and_beats_the_unrounded_truth():
    planted = plant(2000, 500, 100_000, rank=7)
    events = planted.ratings.events
    errors = planted.truth.predict(events.users, events.items).clip(1, 5) - events.values
    assert 0.5 < planted.best_rmse() < np.sqrt(np.mean(errors**2)) < np.sqrt(0.5**2 + 1 / 12)
