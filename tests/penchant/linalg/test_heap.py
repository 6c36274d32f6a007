import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from penchant.linalg.heap import EMPTY, drain, offer


@given(st.lists(st.sampled_from([0.0, 1e-30, 0.25, 1.0, 3e38]), max_size=30), st.integers(1, 12))
def test_it_keeps_the_best_in_order_with_ties_to_the_lower_item(scores, size):
    heap, items, kept = np.full(size, EMPTY), np.empty(size, np.int32), np.empty(size, np.float32)
    for item in reversed(range(len(scores))):
        offer(heap, np.float32(scores[item]), item)

    held = drain(heap, items, kept)

    expected = sorted(range(len(scores)), key=lambda item: -scores[item])[:size]
    assert items[:held].tolist() == expected
    assert kept[:held].tolist() == np.float32(scores)[expected].tolist()
