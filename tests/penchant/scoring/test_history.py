import numpy as np

from penchant.scoring.history import STRONGEST, UNRATED, WEAKEST, differences, merge
from tests.recommenders import numbers


def test_interactions_add_up_and_count_ever_less():
    touched, weights = numbers(7, 3, 7, 5, 8, 9), np.array([4, 2, 2, 4, 0, 1e12])

    items, strengths, ratings = merge(numbers(5, 1), np.array([2.0, 4.0]), touched, weights, usual=2)

    assert items.tolist() == [1, 3, 5, 7, 8, 9]
    np.testing.assert_allclose(strengths, [1, 1, 2, 2, WEAKEST, STRONGEST])
    assert ratings.tolist() == [4, UNRATED, 2, UNRATED, UNRATED, UNRATED]


def test_a_changed_rating_both_came_and_went():
    now = numbers(1, 2, 4, 5, 6), np.float32([3, 4, 5, UNRATED, 1])
    before = numbers(1, 2, 3, 5, 6), np.float32([3, 2, 5, 4, UNRATED])

    came, went = differences(*now, *before)

    assert now[0][came].tolist() == [2, 4, 6]
    assert before[0][went].tolist() == [2, 3, 5]
