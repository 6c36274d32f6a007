import numpy as np
import pytest

from penchant.linalg.sparse import group
from penchant.scoring.factors import FactorScorer
from penchant.scoring.temporal import DAY, Timeline, TimeScorer


def indices(*numbers):
    return np.array(numbers, np.int32)


# User 0 rated on days 10, 11 and 18, so their mean is 13. User 1 rated once, and user 2 with no time.
TIMELINE = Timeline.of(indices(0, 0, 0, 1, 2), DAY * np.array([10, 11, 18, 12, np.nan]), user_count=3, periods=2)


def scorer():
    drift = FactorScorer.with_biases(0, np.full((3, 1), 2), np.full((1, 1), 3), np.ones(3), np.zeros(1))
    user_days = group(indices(0, 0, 0), indices(10, 11, 18), np.array([100, 200, 300]), 3)
    item_periods = group(indices(0, 0), indices(0, 1), np.array([1000, 2000]), 1)
    return TimeScorer(TIMELINE, user_days, item_periods, drift)


@pytest.mark.parametrize(
    ("user", "item", "day", "expected"),
    [
        (0, 0, 10, 100 + 1000 - 7 * 0.6**0.4),
        (0, 0, 11.25, 200 + 1000 - 7 * 0.35**0.4),
        (0, 0, 13, 2000),
        (0, 0, 18, 300 + 2000 + 7),
        (0, -1, 18, 300 + 1),
        (-1, 0, 18, 2000),
        (1, 0, 18, 2000),
        (2, 0, 10, 1000),
    ],
)
def test_the_correction_follows_its_formula(user, item, day, expected):
    assert scorer().predict(indices(user), indices(item), np.array([day * DAY]))[0] == pytest.approx(expected)


@pytest.mark.parametrize("times", [None, [np.nan], [19 * DAY], [1e300]])
def test_the_future_is_the_latest_taste_with_no_mood(times):
    assert scorer().predict(indices(0), indices(0), times and np.array(times))[0] == pytest.approx(2000 + 7)


def test_the_distant_past_is_the_earliest_taste():
    assert scorer().predict(indices(0), indices(0), np.array([-1e300]))[0] == pytest.approx(1000 - 7 * 0.6**0.4)


def test_ratings_made_at_one_instant_have_no_drift():
    users, times = np.zeros(1001, np.int32), np.full(1001, 1.7e9 + 0.1)
    assert not Timeline.of(users, times, 1, periods=4).locate(users, times).deviations.any()
