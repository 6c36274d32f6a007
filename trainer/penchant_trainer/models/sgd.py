"""What the models that are fitted by stochastic gradient descent have in common."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from penchant.domain.arrays import Doubles, Floats, Indices, Sparse
from penchant.domain.errors import DivergenceError
from penchant.domain.events import Events
from penchant.linalg.sparse import group
from penchant.linalg.vectors import aligned_zeros
from penchant.scoring.factors import FactorScorer
from penchant_trainer.kernels.sgd import Parameters, Problem, Steps, epoch
from penchant_trainer.models.model import Model
from penchant_trainer.models.standard import Standard
from penchant_trainer.run import Run
from penchant_trainer.sets import as_sparse

FARTHEST = 10  # standard deviations; one step on a rating further out could start a divergence


class Term(NamedTuple):
    """A family of biases. Rating n gets `x[n] * b[slots[n]]`."""

    slots: Indices
    size: int
    x: Doubles | float = 1.0
    pace: float = 1.0  # multiplies the learning rate


@dataclass(frozen=True)
class Design:
    """r(u, i) = mean + the terms + q_i . (p_u + sum of features[u, f] y_f + deviation a_u)."""

    ratings: Events
    item_count: int
    features: csr_array
    terms: Sequence[Term]
    bias_regularization: float = 0.0
    feature_regularization: float = 0.0
    own_factors: bool = True  # whether there is a p
    deviations: Doubles | None = None  # for each rating


@dataclass(frozen=True)
class Descent:
    """What a descent learnt, in the units of the ratings."""

    mean: float
    biases: list[Floats]  # for each term
    q: Floats
    y: Floats
    z: Floats  # p_u plus the sum of the user's features
    a: Floats

    def scorer(self) -> FactorScorer:
        """The first two terms, if there are any, are the user's and the item's."""
        user_biases, item_biases = self.biases[:2] or (np.zeros(len(self.z)), np.zeros(len(self.q)))
        return FactorScorer.with_biases(self.mean, self.z, self.q, user_biases, item_biases)


class SgdModel(Model):
    """For each rating, with error e, every parameter v that it uses takes the step

        v += learning_rate * (e * dr/dv - regularization * v)

    An iteration takes the users in a new random order, and each user's ratings in a row. The ratings are
    standardised first, so the same parameters suit every scale.
    """

    rank: int = Field(32, ge=0, le=1024)
    """The number of factors."""
    iterations: int = Field(30, ge=1, le=100_000)
    """Passes over the ratings."""
    learning_rate: float = Field(0.02, gt=0, le=1)
    """The size of a step in the first pass."""
    decay: float = Field(0.93, gt=0, le=1)
    """Multiplies the learning rate after each pass."""
    regularization: float = Field(0.05, ge=0, le=1)
    """The pull towards 0 on the factors, in each step."""
    spread: float = Field(0.03, gt=0, le=1)
    """The standard deviation of the random factors that the descent starts from."""

    def descend(self, design: Design, run: Run) -> Descent:
        rng, ratings = run.rng(), design.ratings
        (user_count, feature_count), item_count = design.features.shape, design.item_count
        standard = _standard(ratings.values)
        problem = _problem(design, standard, rng.permutation(len(ratings)).astype(np.int32))

        sizes = [term.size for term in design.terms]
        counts = item_count, user_count, feature_count, 0 if design.deviations is None else user_count
        parameters = Parameters(np.zeros(sum(sizes), np.float32), *(aligned_zeros(n, self.rank) for n in counts))
        # Only the rated items start from noise, so whatever has no ratings stays at 0.
        rated = np.flatnonzero(np.bincount(ratings.items))
        parameters.q[rated, : self.rank] = rng.normal(0, self.spread, (len(rated), self.rank))

        raters = np.flatnonzero(np.diff(problem.ratings.starts)).astype(np.int32)
        paces = np.array([term.pace for term in design.terms], np.float32)
        for iteration in run.steps(self.iterations):
            rate = self.learning_rate * self.decay**iteration
            steps = Steps(
                rate,
                rate * design.own_factors,
                rate * paces,
                1 - rate * self.regularization,
                1 - rate * design.feature_regularization,
                1 - rate * paces * design.bias_regularization,
            )
            squared_error = epoch(problem, parameters, steps, rng.permutation(raters), aligned_zeros(2, self.rank))
            if not np.isfinite(squared_error):
                raise DivergenceError(f"the fit diverged; try a learning_rate below {self.learning_rate:g}")
            run.curve.append(standard.deviation * (squared_error / len(ratings)) ** 0.5)

        biases = np.split(parameters.b * standard.deviation, np.cumsum(sizes, dtype=int))[:-1]
        q, p, y, a = (factors[:, : self.rank] for factors in parameters[1:])
        for factors in p, y, a:
            factors *= standard.deviation
        return Descent(standard.mean, biases, q, y, p + design.features @ y, a)


class BiasedSgdModel(SgdModel):
    """A model whose biases are part of the descent."""

    bias_regularization: float = Field(0.05, ge=0, le=1)
    """The pull towards 0 on the biases, in each step."""


def bias_terms(ratings: Events, shape: tuple[int, int]) -> list[Term]:
    return [Term(ratings.users, shape[0]), Term(ratings.items, shape[1])]


def _standard(ratings: Doubles) -> Standard:
    mean = float(ratings.mean())
    return Standard(mean, float(max(ratings.std(), np.abs(ratings - mean).max() / FARTHEST)))


def _problem(design: Design, standard: Standard, shuffled: Indices) -> Problem:
    ratings, features = design.ratings, design.features
    starts, order, values = group(
        ratings.users[shuffled], shuffled, standard.values(ratings.values)[shuffled], features.shape[0]
    )
    shape = len(ratings), len(design.terms)
    slots, x = np.empty(shape, np.int32), np.empty(shape, np.float32)
    offset = 0
    for m, term in enumerate(design.terms):
        slots[:, m], x[:, m] = term.slots[order] + offset, np.broadcast_to(term.x, len(order))[order]
        offset += term.size
    return Problem(
        Sparse(starts, ratings.items[order], values),
        as_sparse(features),
        slots,
        x,
        np.empty(0, np.float32) if design.deviations is None else design.deviations[order].astype(np.float32),
    )
