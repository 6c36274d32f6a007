import numpy as np
import pytest

from benchmarks.data import reported_split
from penchant.domain.events import Events
from penchant_trainer.recommending import ranking_report
from penchant_trainer.recommending.quality import measure, wanted_items
from penchant_trainer.run import Run
from tests.datasets import dataset, table
from tests.recommenders import fit, numbers, planted_recommender, planted_split


def test_the_figures_of_two_lists():
    lists = np.array([[4, 1, 2] + [-1] * 7, [5, 6] + [-1] * 8], np.int32)
    wanted = Events(numbers(0, 0, 0, 3), numbers(4, 2, -1, 7), np.full(4, 5.0))

    found = measure(lists, wanted, item_count=10)

    assert found.ndcg == pytest.approx((1 + 1 / 2) / (1 + 1 / np.log2(3) + 1 / 2) / 2)
    assert found.recall == pytest.approx(1 / 3)
    assert found.coverage == 0.5


def test_wanted_items_are_liked_and_can_be_listed():
    train = dataset([("a", "w", 1), ("a", "x", 5), ("b", "y", 3), ("b", "z", 3)], interactions=table([("b", "x", 1)]))
    test = Events(numbers(0, 0, 0, 1, 1, -1), numbers(2, 3, -1, 0, 1, 0), np.array([4, 3.5, 5, 4, 5, 5]))

    wanted = wanted_items(train, test)

    assert list(zip(wanted.users, wanted.items, strict=True)) == [(0, 2), (0, -1), (1, 0)]


def test_there_is_no_report_without_a_liked_item():
    train, test = planted_split()
    assert ranking_report(planted_recommender(), train, test.take(test.values < 4), Run()) is None


@pytest.mark.slow
@pytest.mark.usefixtures("public_data")
def test_lists_and_intervals_on_movielens_1m():
    split = reported_split("ml-1m", ranking=True)
    recommender, test = fit(split.train, iterations=40)[0], split.test

    _, lows, highs = recommender.predict_all(test.users, test.items)

    assert 0.88 < np.mean((lows <= test.values) & (test.values <= highs)) < 0.92
    assert ranking_report(recommender, split.train, test, Run()).ndcg > 0.32
