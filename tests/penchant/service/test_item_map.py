import numpy as np
import pytest

from penchant.service.item_map import principal_axes


def places(factors):
    centre, axes, shares = principal_axes(factors)
    return (factors - centre) @ axes, shares


def test_the_axes_are_the_widest_directions_whatever_the_rotation():
    rng = np.random.default_rng(0)
    factors = rng.standard_normal((5_000, 4)) * [1, 3, 1, 5] + 7
    found, shares = places(factors)
    assert abs(np.corrcoef(found[:, 0], factors[:, 3])[0, 1]) > 0.99
    assert abs(np.corrcoef(found[:, 1], factors[:, 1])[0, 1]) > 0.99
    np.testing.assert_allclose(shares, [25 / 36, 9 / 36], atol=0.02)
    for _ in range(5):
        rotation = np.linalg.qr(rng.standard_normal((4, 4))).Q
        np.testing.assert_allclose(places(factors @ rotation)[0], found, atol=1e-9)


@pytest.mark.parametrize(
    ("factors", "expected"),
    [
        (np.zeros((3, 0)), [0, 0]),
        (np.ones((3, 4)), [0, 0]),
        ([[1, 2]], [0, 0]),
        ([[1], [2]], [1, 0]),
        ([[1, 2], [3, 5]], [1, 0]),
    ],
)
def test_an_axis_that_the_factors_lack_is_flat(factors, expected):
    found, shares = places(np.array(factors, np.float32))
    np.testing.assert_allclose(shares, expected)
    assert found.any(axis=0).tolist() == [share > 0 for share in expected]
