"""What the models that are fitted by stochastic gradient descent have in common."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from penchant.domain.arrays import Doubles, Floats, Indices, Sparse
from penchant.domain.events import Events
from penchant.linalg.sparse import group
from penchant.scoring.factors import FactorScorer
from penchant_trainer.kernels.sgd import Parameters, Problem, epoch
from penchant_trainer.models.model import Model
from penchant_trainer.models.standard import Standard
from penchant_trainer.run import Run

FARTHEST = 10  # standard deviations; one step on a rating further out could start a divergence


class Term(NamedTuple):
    """A family of biases. Rating n gets `x[n] * b[slots[n]]`."""

    slots: Indices
    size: int
    x: Doubles | float = 1.0
    pace: float = 1.0  # multiplies the learning rate


@dataclass(frozen=True)
class Descent:
    """What a descent learnt, in the units of the ratings."""

    mean: float
    biases: list[Floats]  # for each term
    q: Floats
    y: Floats
    z: Floats  # each user's sum of w_uf y_f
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
    bias_regularization: float = Field(0.05, ge=0, le=1)
    """The same for the biases."""
    spread: float = Field(0.03, gt=0, le=1)
    """The standard deviation of the random factors that the descent starts from."""

    def descend(
        self,
        ratings: Events,
        item_count: int,
        features: csr_array,
        terms: Sequence[Term],
        run: Run,
        deviations: Doubles | None = None,
    ) -> Descent:
        """Fit r = mean + the terms + q_i . (sum of features[u, f] y_f + deviation * a_u)."""
        rng, user_count = run.rng(), features.shape[0]
        standard = _standard(ratings.values)
        shuffled = rng.permutation(len(ratings))
        starts, order, values = group(
            ratings.users[shuffled], shuffled.astype(np.int32), standard.values(ratings.values[shuffled]), user_count
        )
        offsets = np.cumsum([0, *(term.size for term in terms)])
        slots, x = (np.empty((len(ratings), len(terms)), kind) for kind in (np.int32, np.float32))
        for m, term in enumerate(terms):
            slots[:, m] = term.slots[order] + offsets[m]
            x[:, m] = term.x[order] if isinstance(term.x, np.ndarray) else term.x
        problem = Problem(
            Sparse(starts, ratings.items[order], values),
            Sparse(features.indptr.astype(np.int64), features.indices.astype(np.int32), features.data.astype("f4")),
            slots,
            x,
            np.empty(0, np.float32) if deviations is None else deviations[order].astype(np.float32),
        )

        # Only the rated items start from noise, so whatever has no ratings stays at 0.
        q = self.spread * rng.standard_normal((item_count, self.rank), np.float32)
        q[np.bincount(ratings.items, minlength=item_count) == 0] = 0
        b, y = np.zeros(offsets[-1], np.float32), np.zeros((features.shape[1], self.rank), np.float32)
        a = np.zeros((0 if deviations is None else user_count, self.rank), np.float32)

        raters = np.flatnonzero(np.diff(starts)).astype(np.int32)
        paces = np.array([term.pace for term in terms], np.float32)
        for iteration in run.steps(self.iterations):
            rate = np.float32(self.learning_rate * self.decay**iteration)
            steps = rate, 1 - rate * self.regularization, rate * paces, 1 - rate * paces * self.bias_regularization
            scratch = np.empty((2, self.rank), np.float32)
            squared_error = epoch(problem, Parameters(b, q, y, a), rng.permutation(raters), *steps, *scratch)
            if not np.isfinite(squared_error):
                break  # the factors show it, and the caller reports it
            run.curve.append(standard.deviation * float(np.sqrt(squared_error / len(ratings))))

        for learnt in b, y, a:
            learnt *= standard.deviation
        return Descent(standard.mean, np.split(b, offsets[1:])[:-1], q, y, features.astype(np.float32) @ y, a)


def _standard(ratings: Doubles) -> Standard:
    mean = float(ratings.mean())
    return Standard(mean, float(max(ratings.std(), np.abs(ratings - mean).max() / FARTHEST)))


def bias_terms(ratings: Events, shape: tuple[int, int]) -> list[Term]:
    return [Term(ratings.users, shape[0]), Term(ratings.items, shape[1])]
