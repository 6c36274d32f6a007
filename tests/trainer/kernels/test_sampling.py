"""Many copies of one small problem, each drawn once, must follow its exact posterior."""

import numpy as np
import pytest

from penchant.linalg.normal_equations import Problem
from penchant.linalg.sparse import group
from penchant.linalg.vectors import aligned_zeros
from penchant_trainer.kernels.sampling import Effects, Members, Rows, draw_effects, draw_rows
from penchant_trainer.models.half_sweep import padded

COPIES = 20_000


def assert_drawn_from(draws, mean, precision):
    white = (draws - mean) @ np.linalg.cholesky(precision)
    np.testing.assert_allclose(white.mean(axis=0), 0, atol=0.04)
    np.testing.assert_allclose(np.cov(white.T), np.eye(len(mean)), atol=0.05)


@pytest.mark.parametrize(("size", "relaxation"), [(3, 0.0), (19, 0.8), (35, 0.8)])
def test_rows_are_drawn_from_their_conditional(size, relaxation):
    rng = np.random.default_rng(0)
    design, (values, offsets, roots) = rng.standard_normal((6, size)), rng.random((3, 6), np.float32) + 0.5
    centre, implicit, precision = rng.random((3, size), np.float32) + 1
    gram = 2 * design.T * roots**2 @ design
    posterior = gram + np.diag(precision)
    mean = np.linalg.solve(posterior, 2 * design.T * roots**2 @ (values - offsets) + precision * centre)
    start = rng.multivariate_normal(mean, np.linalg.inv(posterior), COPIES)

    rows, columns = np.indices((COPIES, 6), np.int32).reshape(2, -1)
    entries, ones = group(rows, columns, values[columns], COPIES), np.ones(COPIES, np.float32)
    problem = Problem(entries, np.empty(0, np.float32), padded(design, size + 1), offsets, roots, size)
    x, *given = (padded(np.broadcast_to(each, start.shape), size + 1) for each in (start, centre, implicit))
    state = Rows(x, *given, 2 * ones, x.copy(), ones)
    sums = draw_rows(problem, precision, state, relaxation, 7, 0)

    x = x[:, :size]
    assert_drawn_from(x, mean, posterior)
    assert np.corrcoef(x[:, 0], start[:, 0])[0, 1] == pytest.approx(-relaxation, abs=0.03)
    np.testing.assert_allclose(state.mean[0, :size], mean, atol=1e-3)
    misfit = x @ design.T - (values - offsets)
    np.testing.assert_allclose(state.error, misfit**2 @ roots**2, atol=1e-2)
    slope, curvature = 2 * misfit * roots**2 @ design, np.broadcast_to(np.diag(gram), x.shape)
    terms = [(x - centre) * slope, (x - centre) ** 2 * curvature, implicit * slope, implicit**2 * curvature, curvature]
    np.testing.assert_allclose(sums / COPIES, np.mean(terms, axis=1), rtol=1e-3, atol=1e-3)


def test_overlapping_effects_reach_their_joint_posterior():
    amounts, x = np.array([[1, 0.5, 0], [0, 0.5, 0.7]]), np.array([1.0, -2.0, 0.5])
    copy, feature, row = np.nonzero(np.broadcast_to(amounts, (COPIES, 2, 3)))
    numbers = np.array([feature * COPIES + copy, 3 * copy + row], np.int32)
    members, groups = group(*numbers, amounts[feature, row], 2 * COPIES), np.arange(2, dtype=np.int32).repeat(COPIES)
    masses = np.sum(amounts**2, axis=1, dtype=np.float32)[groups]
    members = Members(0, members, members.values / 2, np.full(3 * COPIES, 2, np.float32))
    effects = Effects(masses, groups, np.float32([[2], [5]]), aligned_zeros(2 * COPIES, 1))
    residuals = padded(np.tile(x, COPIES)[:, None], 1)
    for key in np.random.default_rng(0).integers(2**63, size=12).tolist():
        draw_effects(members, effects, np.float32([3]), 0.5, key, residuals, aligned_zeros(2, 1))

    y, posterior = effects.y[:, 0].reshape(2, COPIES).T, 3 * amounts @ amounts.T + np.diag([2, 5])
    assert_drawn_from(y, np.linalg.solve(posterior, 3 * amounts @ x), posterior)
    np.testing.assert_allclose(residuals[:, 0].reshape(COPIES, 3), x - y @ amounts, atol=1e-4)
