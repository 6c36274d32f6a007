import numpy as np
import pytest

from penchant_trainer.models.counts import without_outliers

LONG_TAIL = 5000 // np.arange(1, 6000)


def test_a_long_tail_stays_as_it_is():
    np.testing.assert_array_equal(without_outliers(LONG_TAIL), LONG_TAIL)


@pytest.mark.parametrize(("crawlers", "ceiling"), [(1, 10_000), (2, 20_000)])
def test_crawlers_come_down_to_near_the_rest(crawlers, ceiling):
    counts = np.append(LONG_TAIL, [1_000_000] * crawlers)
    np.testing.assert_array_equal(without_outliers(counts), [*LONG_TAIL, *[ceiling] * crawlers])
