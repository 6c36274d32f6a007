"""Bayesian matrix factorization by blocked Gibbs sampling."""

from functools import partial
from math import copysign

import numpy as np
from pydantic import Field

from penchant.domain.arrays import Floats
from penchant.domain.dataset import Dataset
from penchant.linalg.vectors import WIDTH
from penchant.scoring.factors import FactorScorer
from penchant_trainer.models.model import Model
from penchant_trainer.models.standard import Standard
from penchant_trainer.run import Run
from penchant_trainer.sampler.average import Average
from penchant_trainer.sampler.evidence import gather
from penchant_trainer.sampler.side import Side

BURN_IN = 4
LEAN = 0.5
MOST_POWER_STEPS = 12  # of the graph embedding; a short fit takes fewer, to keep its cost in proportion
RATINGS_PER_LANE = 0.25
RELAXATION = 0.8  # each draw overshoots its conditional mean by this share, which undoes the random walk


class Gibbs(Model):
    """r(u, i) = the posterior mean of mu + b_u + c_i + p_u . q_i.

    The prior mean of (p_u, b_u) is a learnt function of what the user rated and interacted with, and of their
    attributes; items mirror users. Every precision is sampled, so there is nothing to tune. An unknown user or item
    gets the prior mean of one with no history.
    """

    shards = True

    rank: int | None = Field(None, ge=0, le=126)
    """Factors for each user and item. By default it is 14, 30, 62 or 126: the sparser the ratings, the fewer."""
    max_rank: int = Field(30, ge=0, le=126)
    """The most that the default rank may be."""
    iterations: int = Field(100, ge=1, le=100_000)
    """Sweeps over the users and the items. More lower the sampling error."""
    rated_set_every: int = Field(1, ge=1, le=100)
    """Sweeps between draws of the rated sets' effects. That step runs on one core, so raise this to use many."""

    def fit(self, data: Dataset, run: Run) -> FactorScorer:
        standard, rng = Standard.of(data.ratings.values), run.rng()
        users, items = self._start(data, standard.values(data.ratings.values).astype(np.float32), rng, run)
        average, alpha, burn_in = Average(users, items), 2.0, min(BURN_IN, self.iterations - 1)
        for sweep in run.steps(self.iterations):
            # From a cold start, over-relaxation draws too narrowly.
            relaxation = RELAXATION if sweep >= burn_in else 0.0
            prior_draw = relaxation, sweep <= burn_in or sweep % self.rated_set_every == 0
            beside_users = [partial(_after_items, items, average, *prior_draw)] if sweep else []
            alpha = users.draw(items, alpha, relaxation, beside_users)
            alpha = items.draw(users, alpha, relaxation, [partial(users.prior.draw, users.rows, *prior_draw)])
            if sweep >= burn_in:
                average.add()
            run.curve.append(standard.deviation * (float(items.rows.error.sum()) / len(data.ratings)) ** 0.5)
        p, q = average.factors()
        return FactorScorer(standard.mean, p, q * standard.deviation)

    def _start(self, data: Dataset, values: Floats, rng: np.random.Generator, run: Run) -> tuple[Side, Side]:
        of_users, of_items = gather(data, values, min(1 + self.iterations // 4, MOST_POWER_STEPS), rng, run)
        # Ratings that crowd one end of the scale make biases less than add up. One factor starts out saying so,
        # because a chain is slow to find that alone.
        skew = float(np.dot(values * values, values))
        rank = self._rank(data)
        return Side(of_users, rank, LEAN, rng), Side(of_items, rank, copysign(LEAN, skew), rng)

    def _rank(self, data: Dataset) -> int:
        """A row costs the cube of its lanes however few ratings it has, and few ratings cannot fill many lanes."""
        if self.rank is not None:
            return self.rank
        lanes = WIDTH
        while len(data.ratings) >= RATINGS_PER_LANE * 2 * lanes * sum(data.shape):
            lanes *= 2
        return min(lanes - 2, self.max_rank)  # the bias and the target take a lane each


def _after_items(items: Side, average: Average, relaxation: float, with_rated: bool) -> None:
    average.catch_up()
    items.prior.draw(items.rows, relaxation, with_rated)
