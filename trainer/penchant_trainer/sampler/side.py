"""The state of the users, or of the items."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from penchant.domain.arrays import Floats
from penchant.linalg.normal_equations import Problem
from penchant.linalg.vectors import aligned_zeros
from penchant_trainer.blocks import Block
from penchant_trainer.kernels.sampling import Rows, draw_rows
from penchant_trainer.sampler.evidence import Evidence
from penchant_trainer.sampler.prior import Prior

NOISE_SHAPE = 20.0  # a row's noise precision is Gamma(a, a) times that of all ratings


class Side:
    """A row of x is its factors, its bias, then zeros. The first factor starts around `lean`."""

    def __init__(self, evidence: Evidence, rank: int, lean: float, rng: np.random.Generator) -> None:
        self._ratings, self._rng = evidence.ratings, rng
        self.rank, self.counts = rank, evidence.ratings.counts
        self.prior = Prior(evidence, rank, rng.spawn(1)[0])
        x, centre, implicit, mean, self._design = (aligned_zeros(len(self.counts), rank + 2) for _ in range(5))
        x[:, :rank] = rng.standard_normal((len(x), rank), np.float32) * 0.8 * self.prior.precision[:rank] ** -0.5
        centre[:, : min(rank, 1)] = lean
        x += centre
        self.reliability = np.ones(len(x), np.float32)
        self.rows = Rows(x, centre, implicit, np.empty_like(self.reliability), mean, np.empty_like(self.reliability))
        self.information = np.zeros(rank + 1)  # the precision that a typical rating adds to each lane

    def draw(self, other: "Side", alpha: float, relaxation: float, meanwhile: Sequence[Callable[[], None]]) -> float:
        """Draw this side given the other and the noise precision alpha, and return a new alpha.

        The jobs in `meanwhile` cannot be split, so they share the threads with the rows.
        """
        rng, rows, ratings = self._rng, self.rows, self._ratings.size
        np.multiply(self.reliability, alpha, out=rows.weight)
        draw = partial(_draw_block, other.as_fixed(), self.prior.precision, relaxation, int(rng.integers(2**63)))
        reads = {"x": rows.x, "centre": rows.centre, "implicit": rows.implicit, "weight": rows.weight}
        writes = {"x": rows.x, "mean": rows.mean, "error": rows.error}
        sums = np.array(self._ratings.each(draw, reads, writes, meanwhile), np.float64).sum(axis=0)
        self.information = sums[4] / ratings
        self.reliability[:] = rng.standard_gamma(NOISE_SHAPE + self.counts / 2) / (NOISE_SHAPE + alpha * rows.error / 2)
        self.prior.rescale(rows, sums[0:4:2], sums[1:4:2])
        return rng.gamma(1 + ratings / 2, 1 / (1 + float(self.reliability @ rows.error) / 2))

    def as_fixed(self) -> tuple[Floats, Floats, Floats]:
        """Return the design, offsets and roots of the other side's problem."""
        self._design[:] = self.rows.x
        self._design[:, self.rank] = 1
        return self._design, self.rows.x[:, self.rank].copy(), np.sqrt(self.reliability)


def _draw_block(
    fixed: tuple[Floats, Floats, Floats], precision: Floats, relaxation: float, key: int, block: Block, **rows: Floats
) -> Floats:
    problem = Problem(block.entries, block.weights, *fixed, len(precision))
    return draw_rows(problem, precision, Rows(**rows), relaxation, key, block.first)
