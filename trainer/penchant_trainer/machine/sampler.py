"""Gibbs sampling of a factorization machine, a whole feature at a time."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field
from scipy.sparse import csr_array, hstack

from penchant.domain.arrays import Floats, Indices
from penchant.domain.errors import InputError
from penchant.linalg.sparse import group
from penchant.linalg.vectors import aligned_zeros
from penchant_trainer.blocks import chunks
from penchant_trainer.kernels.machine import Cases, Group, Likelihood, draw_features, score, summarise
from penchant_trainer.machine.tasks import Task
from penchant_trainer.models.model import Model
from penchant_trainer.run import Run
from penchant_trainer.sets import as_sparse

SPREAD = 0.1  # of the random factors that the chain starts from
FACTOR_PRECISION, WEIGHT_PRECISION = 60.0, 20.0  # of the priors, at the start
SHAPE, RATE = 3.0, 0.3  # of each precision's Gamma prior, given enough cases
ENOUGH_CASES = 500  # for each group of features
MOST_BYTES = 4 << 30  # for the Gram matrices of one block
CASES_A_JOB = 100_000


class Sampling(BaseModel):
    model_config = Model.model_config

    rank: int = Field(10, ge=0, le=126)
    """Factors for each feature; 0 leaves a linear model."""
    iterations: int = Field(100, ge=1, le=100_000)
    """Sweeps over the features."""
    samples: int | None = Field(None, ge=1, le=100_000)
    """Predictions average this many last sweeps, or all if there are fewer. By default, all but the first tenth."""

    @property
    def kept(self) -> int:
        return min(self.samples or self.iterations - self.iterations // 10, self.iterations)


class Block(NamedTuple):
    """Features that many cases share, stored once: case n has the row rows[n] of each of these matrices.

    Each matrix is a group of features with a prior of its own. A lone block must have one row for each case.
    """

    groups: Sequence[csr_array]
    rows: Indices


class Draw(NamedTuple):
    """The chain after a sweep. Its arrays change with the next one."""

    bias: float
    states: list[Floats]  # (s, t) for each row of each block
    parameters: list[Floats]  # (v, w) for each feature of each group


def states_of(features: csr_array, parameters: Floats) -> NDArray[Any]:
    """Return (s, t) for each row, in time linear in the entries: the pairs add up to (|s|^2 - sum x^2 |v|^2) / 2."""
    states = features @ parameters
    own = features.power(2) @ np.square(parameters[:, :-1]).sum(axis=1)
    states[:, -1] += (np.square(states[:, :-1]).sum(axis=1) - own) / 2
    return np.asarray(states)


def sample(blocks: Sequence[Block], task: Task, sampling: Sampling, run: Run) -> Iterator[Draw]:
    """Yield the draws that predictions average. A sweep takes time linear in the cases and the blocks' entries."""
    rank, rng, count = sampling.rank, run.rng(), len(blocks[0].rows)
    bounds = np.cumsum([0, *(block.groups[0].shape[0] for block in blocks)])
    members = np.column_stack([block.rows + start for block, start in zip(blocks, bounds, strict=False)])
    cases = Cases(aligned_zeros(bounds[-1], rank + 2), members.astype(np.int32), rank)
    states = [cases.states[start:stop] for start, stop in pairwise(bounds)]
    rates = _prior_rates(count, sum(len(block.groups) for block in blocks), rank)
    groups = [_start(block, own, rates, rng) for block, own in zip(blocks, states, strict=True)]
    errors = [_OwnErrors(rank)] if len(blocks) == 1 else _shared_errors(blocks, cases)
    jobs = [range(start, min(start + CASES_A_JOB, count)) for start in range(0, count, CASES_A_JOB)]

    bias, precision, targets, scores = 0.0, 1.0, task.start, np.empty(count, np.float32)
    for sweep in run.steps(sampling.iterations):
        for own, block_groups, block_errors in zip(states, groups, errors, strict=True):
            likelihood = Likelihood(own, *block_errors.grams(own, targets, bias, run), rank, precision)
            for each in block_groups:
                each.draw(likelihood, rng, run)
        run.each(lambda span: score(cases, scores, span), jobs)
        residuals = targets - scores
        bias = rng.normal(float(residuals.mean()), (1 + count * precision) ** -0.5)
        residuals -= bias
        squared_error = float(residuals @ residuals)
        if task.unit is not None:
            run.curve.append(task.unit * (squared_error / count) ** 0.5)
        precision = task.precision(squared_error, rng)
        targets = task.targets(scores + bias, precision, rng)
        if sweep >= sampling.iterations - sampling.kept:
            parameters = [each.group.parameters[:, : rank + 1] for block_groups in groups for each in block_groups]
            yield Draw(bias, [own[:, : rank + 1] for own in states], parameters)


def _prior_rates(cases: int, groups: int, rank: int) -> Floats:
    """Return the rate of each lane's Gamma prior: the lower, the nearer to 0 the parameters are expected to be.

    Every group, and every pair of groups, adds to the variance of a score. A few cases cannot learn that away, so
    the priors narrow for them; the weights' do so less where there are few groups.
    """
    share = min(cases / (ENOUGH_CASES * groups), 1)
    return RATE * np.array([share] * rank + [max(share, groups**-2)], np.float32)


class _Features:
    """A group of features, and the hierarchical prior that it learns: a mean and a precision for each lane."""

    def __init__(self, matrix: csr_array, has_cases: Floats, rates: Floats, rng: np.random.Generator) -> None:
        entries, rank, self._rates = as_sparse(matrix.T.tocsr()), len(rates) - 1, rates
        self._used = np.flatnonzero(has_cases @ abs(matrix))
        parameters = aligned_zeros(matrix.shape[1], rank + 2)
        parameters[self._used, :rank] = rng.normal(0, SPREAD, (len(self._used), rank))
        precision = np.array([FACTOR_PRECISION] * rank + [WEIGHT_PRECISION], np.float32)
        self.group = Group(entries, parameters, np.zeros(rank + 1, np.float32), precision)
        # Features that share no row are independent, so threads may draw them at once.
        self._jobs = chunks(entries) if np.diff(matrix.indptr).max() <= 1 else [range(len(parameters))]

    def draw(self, likelihood: Likelihood, rng: np.random.Generator, run: Run) -> None:
        _, parameters, mean, precision = self.group
        noise = rng.standard_normal((len(parameters), len(mean)), np.float32)
        run.each(lambda features: draw_features(likelihood, self.group, noise, features), self._jobs)

        # Each mean has the prior Normal(0, 1 / precision), so it counts as one more feature.
        gaps, count = parameters.take(self._used, axis=0)[:, : len(mean)] - mean, len(self._used) + 1
        squares = mean**2 + np.einsum("ij,ij->j", gaps, gaps)
        precision[:] = rng.standard_gamma(SHAPE + count / 2, len(mean)) / (self._rates + squares / 2)
        mean[:] = rng.normal(mean + (np.einsum("ij->j", gaps) - mean) / count, (count * precision) ** -0.5)


def _start(block: Block, states: Floats, rates: Floats, rng: np.random.Generator) -> list[_Features]:
    has_cases, rank = np.bincount(block.rows, minlength=len(states)).astype(np.float32), len(rates) - 1
    groups = [_Features(matrix, has_cases, rates, rng) for matrix in block.groups]
    parameters = np.vstack([each.group.parameters[:, : rank + 1] for each in groups])
    states[:, : rank + 1] = states_of(hstack(block.groups, format="csr"), parameters)
    states[:, rank + 1] = -1
    return groups


class _SharedErrors:
    """The squared error of each row of a block, summed over the cases that share it."""

    def __init__(self, block: Block, others: Cases, buffer: Floats) -> None:
        numbers = np.arange(len(block.rows), dtype=np.int32)
        self._by_row = group(block.rows, numbers, numbers, block.groups[0].shape[0])
        self._others = others._replace(members=np.ascontiguousarray(others.members[self._by_row.columns]))
        self._buffer, self._jobs = buffer, chunks(self._by_row)
        self._targets: Floats | None = None

    def grams(self, states: Floats, targets: Floats, bias: float, run: Run) -> tuple[Floats, int]:
        if targets is not self._targets:  # in regression they never change
            self._targets, self._by_row.values[:] = targets, targets[self._by_row.columns]
        run.each(lambda rows: summarise(self._others, self._by_row, bias, self._buffer, rows), self._jobs)
        return self._buffer, self._others.rank + 2


def _shared_errors(blocks: Sequence[Block], cases: Cases) -> Sequence["_SharedErrors | _OwnErrors"]:
    rows = max(block.groups[0].shape[0] for block in blocks)
    if rows * (cases.rank + 2) * cases.states[0].nbytes > MOST_BYTES:
        raise InputError(f"rank {cases.rank} on {rows:,} users or items needs over {MOST_BYTES >> 30} GB; lower it")
    buffer = aligned_zeros(rows * (cases.rank + 2), cases.rank + 2)
    return [
        _SharedErrors(block, cases._replace(members=np.delete(cases.members, number, axis=1)), buffer)
        for number, block in enumerate(blocks)
    ]


class _OwnErrors:
    """In a lone block the error of every row is (t - target)^2: one Gram matrix, with the target in the state."""

    def __init__(self, rank: int) -> None:
        self._rank, self._gram = rank, aligned_zeros(rank + 2, rank + 2)
        self._gram[rank:, rank : rank + 2] = 1

    def grams(self, states: Floats, targets: Floats, bias: float, run: Run) -> tuple[Floats, int]:
        states[:, self._rank + 1] = bias - targets
        return self._gram, 0
