import numpy as np

from penchant.scoring.machine import LastItem, Period


def indices(*numbers):
    return np.array(numbers, np.int32)


def test_the_last_item_is_the_users_own_and_strictly_earlier():
    last = LastItem.of(indices(0, 0, 2, 0), indices(7, 8, 9, 6), np.array([10.0, 30, 5, 20]))
    users, times = indices(0, 0, 0, 0, 0, 1, 2, 2, -1), np.array([1, 10, 20, 25, np.nan, np.nan, 5, 6, np.nan])
    assert last.rows(users, times).tolist() == [-1, -1, 7, 6, 8, -1, -1, 9, -1]


def test_the_present_is_in_the_last_period():
    periods = Period(np.array([10.0, 20])).rows(indices(0, 0, 0, 0), np.array([-1e9, 15, 1e12, np.nan]))
    assert periods.tolist() == [0, 1, 2, 2]
