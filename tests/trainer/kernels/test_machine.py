"""The factorization machine's kernels, against its formula on a dense design matrix."""

import numpy as np
import pytest
from scipy.linalg import solve_triangular
from scipy.sparse import csr_array

from penchant.linalg.sparse import group
from penchant.linalg.vectors import aligned_zeros
from penchant_trainer.kernels.machine import Cases, Group, Likelihood, draw_features, score, summarise
from penchant_trainer.machine.sampler import states_of
from penchant_trainer.models.half_sweep import padded
from penchant_trainer.sets import as_sparse

CASES, ROWS, FEATURES = 400, 3, 4  # rows and features of each of three blocks; a row's cases fill over a batch


def formula(x, parameters):
    v, w = parameters[:, :-1], parameters[:, -1]
    return x @ w + np.einsum("nj,jl,nl->n", x, np.triu(v @ v.T, 1), x)


@pytest.fixture(params=[0, 3, 14, 15, 20])
def rank(request):
    return request.param


@pytest.fixture
def machine(rank):
    """Return three blocks' features, the parameters, the design matrix and the same cases as states."""
    rng = np.random.default_rng(0)
    blocks = rng.normal(size=(3, ROWS, FEATURES)) * (rng.random((3, ROWS, FEATURES)) < 0.7)
    blocks[0, :, -1] = 0
    parameters = rng.normal(0, 0.3, (3, FEATURES, rank + 1))
    rows = rng.integers(ROWS, size=(CASES, 3))
    states = np.vstack([states_of(csr_array(x), own) for x, own in zip(blocks, parameters, strict=True)])
    states = padded(np.column_stack([states, np.full(len(states), -1)]), rank + 2)
    design = np.hstack([blocks[b][rows[:, b]] for b in range(3)])
    return blocks, np.vstack(parameters), design, Cases(states, (rows + ROWS * np.arange(3)).astype(np.int32), rank)


def scores_of(cases):
    scores = np.empty(CASES, np.float32)
    score(cases, scores, range(CASES))
    return scores


def test_joined_blocks_score_as_the_formula_does(machine):
    _, parameters, design, cases = machine
    np.testing.assert_allclose(scores_of(cases), formula(design, parameters), atol=1e-5)
    np.testing.assert_allclose(states_of(csr_array(design), parameters)[:, -1], formula(design, parameters), atol=1e-9)


def test_features_are_drawn_from_their_conditionals(machine, rank):
    blocks, parameters, design, cases = machine
    rng, size, alpha, bias = np.random.default_rng(1), rank + 1, 0.05, 0.4
    targets, noise = rng.normal(size=CASES), rng.standard_normal((FEATURES, size), np.float32)
    mean, precision = rng.standard_normal(size, np.float32) / 5, 2 + rng.random(size, np.float32)
    first = Group(as_sparse(csr_array(blocks[0].T)), padded(parameters[:FEATURES], rank + 2), mean, precision)

    by_row = group(cases.members[:, 0].copy(), np.arange(CASES, dtype=np.int32), targets, ROWS)
    grams = aligned_zeros(ROWS * (rank + 2), rank + 2)
    summarise(cases._replace(members=cases.members[by_row.columns, 1:].copy()), by_row, bias, grams, range(ROWS))
    draw_features(Likelihood(cases.states[:ROWS], grams, rank + 2, rank, alpha), first, noise, range(FEATURES))

    for j in range(FEATURES):  # the score is linear in one feature's parameters, so each is a Bayesian regression
        parameters[j] = 0
        rest, slopes = formula(design, parameters), []
        for parameters[j] in np.eye(size):
            slopes.append(formula(design, parameters) - rest)
        slopes = np.array(slopes)
        posterior = alpha * slopes @ slopes.T + np.diag(precision)
        parameters[j] = np.linalg.solve(posterior, alpha * slopes @ (targets - bias - rest) + precision * mean)
        if design[:, j].any():
            parameters[j] += solve_triangular(np.linalg.cholesky(posterior).T, noise[j])
    np.testing.assert_allclose(first.parameters[:, :size], parameters[:FEATURES], atol=1e-3)
    np.testing.assert_allclose(scores_of(cases), formula(design, parameters), atol=1e-3)
