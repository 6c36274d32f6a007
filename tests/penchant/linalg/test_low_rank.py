import numpy as np

from penchant.linalg.low_rank import LowRankSum, truncate


def test_truncation_is_the_svd():
    rng = np.random.default_rng(0)
    left, right = rng.standard_normal((50, 12), np.float32), rng.standard_normal((30, 12), np.float32)
    u, s, vt = np.linalg.svd(left @ right.T)
    p, q = truncate(left, right, 5)
    np.testing.assert_allclose(p @ q.T, u[:, :5] * s[:5] @ vt[:5], atol=1e-3)


def test_zeros_truncate_to_zeros():
    p, q = truncate(np.zeros((3, 8), np.float32), np.zeros((2, 8), np.float32), 4)
    np.testing.assert_array_equal(p @ q.T, 0)


def test_a_sum_of_low_rank_is_kept_exactly():
    rng = np.random.default_rng(0)
    basis, total, exact = rng.standard_normal((40, 4), np.float32), LowRankSum((40, 25), 6, 12), 0
    for _ in range(20):
        left, right = basis @ rng.standard_normal((4, 3), np.float32), rng.standard_normal((25, 3), np.float32)
        total.add(left, right)
        exact += left @ right.T
    p, q = total.factors()
    assert p.shape[1] <= 6
    np.testing.assert_allclose(p @ q.T, exact, atol=1e-2)
