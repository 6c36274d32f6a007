"""One side's prior: x ~ Normal(centre, 1 / precision), where the centre is a sum of the effects of features."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from penchant.domain.arrays import Doubles, Floats, Indices
from penchant.linalg.sparse import row_numbers
from penchant.linalg.vectors import aligned_zeros
from penchant_trainer.blocks import Block, Blocks
from penchant_trainer.kernels.sampling import Effects, Members, Rows, draw_effects, stretch
from penchant_trainer.run import Run
from penchant_trainer.sampler.evidence import Evidence
from penchant_trainer.sampler.traits import sum_over

# Every precision is Gamma(1, rate) a priori.
RESIDUAL_RATE, RATED_RATE, TRAIT_RATE, DESCRIBED_RATE = 0.1, 0.02, 0.02, 0.005


class Sets(NamedTuple):
    """Sparse features: the rows that have each, a scale for each row, and their effects."""

    members: Blocks
    scales: Floats
    effects: Effects
    rate: float


class Prior:
    """Each group of features has its own precision in each lane, so the ratings decide how much it counts."""

    def __init__(self, evidence: Evidence, rank: int, rng: np.random.Generator) -> None:
        self._rng = rng
        grade = np.append(np.sqrt(np.arange(1, rank + 1)), 1).astype(np.float32)  # later factors start narrower
        self.precision = 8 * grade
        self._rated, self._described = _rated_sets(evidence, 60 * grade), _described_sets(evidence, 100 * grade)
        traits, given = evidence.traits
        # Rotated to be orthogonal, the traits have independent effects, and all are drawn at once.
        masses, axes = np.linalg.eigh((traits.T @ traits).astype(np.float64))
        self._traits, self._trait_masses = traits @ axes.astype(np.float32), masses.clip(0)[:, None]
        self._given = given @ axes.astype(np.float32)
        self._trait_effects, self._trait_precision = np.zeros((len(masses), rank + 1)), 10 * grade
        self._residuals = aligned_zeros(len(self._traits), rank + 2)

    def draw(self, rows: Rows, relaxation: float, with_rated: bool) -> None:
        """Draw the effects, then the precisions, given x. This moves the centres and leaves x alone."""
        rng, size = self._rng, len(self.precision)
        e = np.subtract(rows.x, rows.centre, out=self._residuals)
        if with_rated:
            np.add(rows.implicit, e, out=rows.implicit)
            self._draw_effects(self._rated, relaxation)
            np.subtract(rows.implicit, e, out=rows.implicit)
        if len(self._described.effects.y):
            self._draw_effects(self._described, relaxation)
        self._draw_traits(relaxation)
        np.subtract(rows.x, e, out=rows.centre)
        self.precision[:] = _draw_precision(rng, RESIDUAL_RATE, e)[:size]

    def rescale(self, rows: Rows, slopes: Doubles, curvatures: Doubles) -> None:
        """Draw the precisions of the residuals and of the rated set again, this time with x moving along.

        Where rows have few ratings, x mostly repeats its prior, and a precision drawn given x barely moves. Here a
        deviation and all that it scales are stretched together, as the ratings ask: the likelihood proposes, lane by
        lane, and the prior accepts.
        """
        rng, size = self._rng, len(self.precision)
        curvatures = curvatures + 1e-12
        ratios = rng.normal(1 - slopes / curvatures, curvatures**-0.5).clip(1e-9)
        precisions = np.array([self.precision, self._rated.effects.precisions[0]])
        odds = np.array([[RESIDUAL_RATE], [RATED_RATE]]) * precisions * (1 - ratios**-2) - 3 * np.log(ratios)
        ratios[odds < -rng.exponential(size=odds.shape)] = 1
        self.precision[:], self._rated.effects.precisions[0] = precisions / ratios**2
        growth = aligned_zeros(2, size + 1)
        growth[:, :size] = ratios - 1
        stretch(rows, growth)
        self._rated.effects.y[:] *= 1 + growth[1]

    def newcomer_effects(self) -> Floats:
        """Return what each column adds to the centre of a row that has nothing else."""
        return self._rated.effects.y[:, : len(self.precision)] + self._given @ self._trait_effects.astype(np.float32)

    def _draw_effects(self, sets: Sets, relaxation: float) -> None:
        members, scales, effects, rate = sets
        draw = partial(_draw_block, scales, self.precision, relaxation, int(self._rng.integers(2**63)))
        members.in_turn(draw, {"e": self._residuals, **effects._asdict()})
        bounds = effects.groups.searchsorted(np.arange(1, len(effects.precisions), dtype=np.int32))
        for precision, y in zip(effects.precisions, np.split(effects.y, bounds), strict=True):
            precision[:] = _draw_precision(self._rng, rate, y)[: len(precision)]

    def _draw_traits(self, relaxation: float) -> None:
        e, effects, size = self._residuals, self._trait_effects, len(self.precision)
        variance = 1 / (self._trait_precision + self.precision * self._trait_masses)
        offset = effects - variance * self.precision * ((self._traits.T @ e)[:, :size] + self._trait_masses * effects)
        change = aligned_zeros(len(effects), size + 1)
        change[:, :size] = self._rng.normal((1 + relaxation) * offset, np.sqrt(variance * (1 - relaxation**2)))
        effects -= change[:, :size]
        e += self._traits @ change
        self._trait_precision[:] = _draw_precision(self._rng, TRAIT_RATE, effects)


def _rated_sets(evidence: Evidence, precision: Floats) -> Sets:
    members, scales = evidence.transposed, evidence.ratings.counts.clip(1).astype(np.float32) ** -0.5
    masses = sum_over(members, scales[:, None] ** 2)[:, 0].copy()
    return Sets(members, scales, _effects(masses, np.zeros(len(masses), np.int32), precision), RATED_RATE)


def _described_sets(evidence: Evidence, precision: Floats) -> Sets:
    members, groups, scales = evidence.described, evidence.groups, np.ones(len(evidence.ratings.counts), np.float32)
    masses = np.bincount(row_numbers(members), members.values**2, len(groups)).astype(np.float32)
    return Sets(Blocks(members, Run(), members.values), scales, _effects(masses, groups, precision), DESCRIBED_RATE)


def _draw_block(
    scales: Floats, precision: Floats, relaxation: float, key: int, block: Block, e: Floats, **effects: Any
) -> None:
    pair = aligned_zeros(2, e.shape[1])
    draw_effects(Members(*block, scales), Effects(**effects), precision, relaxation, key, e, pair)


def _effects(masses: Floats, groups: Indices, precision: Floats) -> Effects:
    precisions = np.tile(precision, (groups.max(initial=0) + 1, 1))
    return Effects(masses, groups, precisions, aligned_zeros(len(groups), len(precision) + 1))


def _draw_precision(rng: np.random.Generator, rate: float, draws: Floats | Doubles) -> Doubles:
    """Draw each lane's precision, given rows of centred normal draws."""
    squares: Doubles = np.einsum("ij,ij->j", draws, draws)
    return rng.gamma(1 + len(draws) / 2, 1 / (rate + squares / 2))
