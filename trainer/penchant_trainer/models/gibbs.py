"""Bayesian matrix factorization by blocked Gibbs sampling."""


import numpy as np
from pydantic import Field

from penchant.domain.arrays import Sparse
from penchant.domain.dataset import Dataset
from penchant.linalg.low_rank import LowRankSum
from penchant.linalg.normal_equations import Problem
from penchant.linalg.sparse import transpose
from penchant.linalg.vectors import aligned_zeros
from penchant.scoring.factors import FactorScorer
from penchant_trainer.kernels.sampling import Rows, draw_effects, draw_rows
from penchant_trainer.models.half_sweep import both_ways, chunks
from penchant_trainer.models.model import Model
from penchant_trainer.models.standard import Standard
from penchant_trainer.run import Run

BURN_IN, RELAXATION, NOISE_SHAPE, SERVED_RANK = 5, 0.75, 30.0, 64


class Gibbs(Model):
    """r(u, i) = the posterior mean of mu + b_u + c_i + p_u . q_i."""

    rank: int = Field(30, ge=0, le=126)
    """Factors for each user and item."""
    iterations: int = Field(100, ge=1, le=100_000)
    """Sweeps over the users and the items."""

    def fit(self, data: Dataset, run: Run) -> FactorScorer:
        standard, rng = Standard.of(data.ratings.values), run.rng()
        shape = data.shape[0] + 1, data.shape[1] + 1
        by_user, by_item = both_ways(data.ratings, standard.values(data.ratings.values), shape)
        users = _Side(by_user, by_item, data.user_features.rows, len(data.user_features), self.rank, rng)
        items = _Side(by_item, by_user, data.item_features.rows, len(data.item_features), self.rank, rng)
        total, alpha, burn_in = LowRankSum(shape, SERVED_RANK, 256), 2.0, min(BURN_IN, self.iterations - 1)
        for sweep in run.steps(self.iterations):
            rho = RELAXATION if sweep >= burn_in else 0.0
            alpha = users.draw(items, alpha, rho, rng, run)
            if sweep >= burn_in:
                left = np.column_stack([users.mean[:, : self.rank + 1], np.ones(shape[0], np.float32)])
                total.add(left, np.insert(items.x[:, : self.rank + 1], self.rank, 1, axis=1))
            alpha = items.draw(users, alpha, rho, rng, run)
            run.curve.append(standard.deviation * alpha**-0.5)
        p, q = total.factors()
        return FactorScorer(standard.mean, p, q * (standard.deviation / (self.iterations - burn_in)))


class _Side:
    def __init__(self, ratings, transposed, features, count, rank, rng):
        self.ratings, self.size, counts = ratings, rank + 1, np.diff(ratings.starts)
        norm = np.maximum(counts, 1).astype(np.float32) ** -0.5
        self.groups = [transposed._replace(values=norm[transposed.columns])]
        if count:
            self.groups.append(transpose(Sparse(*map(np.array, features)), count))
        self.x, self.mean, self.centre, self.e = (aligned_zeros(len(counts), rank + 2) for _ in range(4))
        grade = np.sqrt(np.arange(1, rank + 1))
        self.precision = np.append(8 * grade, 5).astype(np.float32)
        self.own = [np.append(20 * grade, 40).astype(np.float32) for _ in self.groups]
        self.x[:, :rank] = rng.normal(0, 0.8 * self.precision[:-1] ** -0.5, (len(counts), rank))
        self.y = [aligned_zeros(len(group.starts) - 1, rank + 2) for group in self.groups]
        self.weight, self.error = np.ones(len(counts), np.float32), np.zeros(len(counts), np.float32)

    def draw(self, other, alpha, rho, rng, run):
        size, counts, design = self.size, np.diff(self.ratings.starts), other.e
        design[:] = other.x
        design[:, size - 1] = 1
        problem = Problem(
            self.ratings, np.empty(0, np.float32), design, other.x[:, size - 1].copy(), np.sqrt(other.weight), size
        )
        state, key = Rows(self.x, self.centre, alpha * self.weight, self.mean, self.error), int(rng.integers(2**63))
        run.each(lambda rows: draw_rows(problem, np.diag(self.precision), state, rho, key, rows), chunks(self.ratings))
        self.weight[:] = rng.standard_gamma(NOISE_SHAPE + counts / 2) / (NOISE_SHAPE + alpha * self.error / 2)
        e = np.subtract(self.x, self.centre, out=self.e)
        for group, own, y in zip(self.groups, self.own, self.y, strict=True):
            draw_effects(group, self.precision, own, rho, int(rng.integers(2**63)), y, e)
        e[:, :size] -= rng.normal(e[:, :size].mean(axis=0), ((len(e) + 1) * self.precision) ** -0.5).astype(np.float32)
        np.subtract(self.x, e, out=self.centre)
        for precision, v in (self.precision, e), *zip(self.own, self.y, strict=True):
            precision[:] = rng.gamma(1 + len(v) / 2, 1 / (0.1 + np.einsum("ij,ij->j", v, v)[:size] / 2))
        return rng.gamma(1 + counts.sum() / 2, 1 / (1 + float(self.weight @ self.error) / 2))
