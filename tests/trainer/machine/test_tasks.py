import numpy as np
import pytest
from scipy.stats import truncnorm

from penchant_trainer.machine.tasks import Ranking, truncated_normal


@pytest.mark.parametrize(("low", "high"), [(-np.inf, np.inf), (-np.inf, -1), (-0.5, 2), (9, np.inf), (-21, -20)])
def test_truncated_normals_have_the_right_moments_far_into_either_tail(low, high):
    drawn = truncated_normal(low, np.full(20_000, high), np.random.default_rng(0))
    expected = truncnorm(low, high)
    assert drawn.mean() == pytest.approx(expected.mean(), abs=0.03 * expected.std())
    assert drawn.std() == pytest.approx(expected.std(), rel=0.03)


def test_a_bound_past_the_range_of_floats_is_drawn_itself():
    drawn = truncated_normal(np.array([-np.inf, 500]), np.array([-500, np.inf]), np.random.default_rng(0))
    assert drawn.tolist() == [-500, 500]


@pytest.mark.parametrize("anchored", [False, True])
def test_latent_targets_keep_the_order_within_each_query(anchored):
    rng = np.random.default_rng(0)
    grades, queries = rng.integers(4, size=200).astype(float), rng.integers(40, size=200).astype(np.int32)
    task = Ranking(grades, queries, anchored=anchored)
    for _ in range(10):
        latent = task.targets(rng.standard_normal(200, np.float32), 2.0, rng)
    must_be_above = (queries[:, None] == queries) & (grades[:, None] > grades)
    assert (latent[:, None] >= latent)[must_be_above].all()
    assert len(np.unique(latent)) > 190
    assert np.allclose(np.bincount(queries, latent), np.bincount(queries, grades), atol=1e-4) == anchored
