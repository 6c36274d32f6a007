import numpy as np
import pytest

from penchant.domain.errors import InputError
from penchant.domain.scale import Scale, infer_scale

STARS = [1, 2, 3, 4, 5] * 10


@pytest.mark.parametrize(
    ("ratings", "expected"),
    [
        ([], (1, 5)),
        ([0, 1], (0, 1)),
        ([3, 4], (1, 5)),
        ([1, 1, 5], (1, 5)),
        ([0.5, 4], (0.5, 5)),
        ([0, 4], (0, 5)),
        ([3, 4, 10], (1, 10)),
        ([*STARS, 6], (1, 10)),
        ([0, 7], (0, 10)),
        ([-1, 1], (-1, 1)),
        ([42, 42], (42, 42)),
        ([*STARS, 55], (1, 5)),
        ([*STARS, 10], (1, 5)),
        ([4, 5, 55], (1, 5)),
        ([*STARS, 55, 44], (1, 55)),
        ([*STARS * 50, 55, 44], (1, 5)),
    ],
)
def test_the_scale_is_the_narrowest_usual_one_strays_aside(ratings, expected):
    assert infer_scale(np.array(ratings, float)) == Scale(*expected)


@pytest.mark.parametrize("ends", [(5, 1), (0, float("inf")), (float("nan"), 1), (0, 1e300)])
def test_an_impossible_scale_is_refused(ends):
    with pytest.raises(InputError, match="scale"):
        Scale(*ends)
