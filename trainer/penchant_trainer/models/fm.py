"""The general factorization machine."""

import re
from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import Any

import numpy as np
from pydantic import Field, field_validator

from penchant.domain.dataset import Dataset
from penchant.linalg.low_rank import LowRankSum
from penchant.scoring.factors import FactorScorer
from penchant.scoring.link import LinkScorer
from penchant.scoring.machine import MachineScorer
from penchant.scoring.scorer import Scorer
from penchant_trainer.machine.features import Feature, blocks_of
from penchant_trainer.machine.sampler import Draw, Sampling, sample
from penchant_trainer.machine.tasks import Classification, Ranking, Task, TaskName
from penchant_trainer.models.model import Model
from penchant_trainer.models.standard import Standard
from penchant_trainer.run import Run

SERVED_RANK = 64
PROBIT_SLOPE = 1.6  # sigmoid(1.6 x) is within 0.02 of the normal distribution function


class Fm(Sampling, Model):
    """y(x) = w_0 + sum of w_j x_j + sum over j < l of (v_j . v_l) x_j x_l, averaged over its posterior.

    x holds the chosen features of a rating. Each kind of feature has a normal prior whose mean and precision are
    learnt, and a Gibbs sampler draws each (v_j, w_j) as a whole. An unknown user or item has its prior's mean, the
    lowest count, and no other features.

    Every task returns ratings. Regression fits them. Classification fits whether a rating is above the mean, and
    returns the means of the two classes weighed by their probabilities. Ranking fits the order of each user's ratings
    and that user's mean, and ignores how far apart they are.
    """

    features: tuple[Feature, ...] = Field(
        ("user", "item", "rated", "time", "user_count", "item_count", "attributes"), min_length=1
    )
    """A list, or names joined by + or commas. A feature that the data lacks is left out."""
    task: TaskName = "regression"
    """What to learn from the ratings."""

    @field_validator("features", mode="before")
    @classmethod
    def _split(cls, value: Any) -> Any:
        return re.findall(r"[^\s,+]+", value) if isinstance(value, str) else value

    def fit(self, data: Dataset, run: Run) -> Scorer:
        ratings, standard = data.ratings.values, Standard.of(data.ratings.values)
        if self.task == "regression" or ratings.min() == ratings.max():
            return self._score(data, Task(standard.values(ratings), standard.deviation), standard, run)
        if self.task == "ranking":
            return self._score(
                data, Ranking(standard.values(ratings), data.ratings.users, anchored=True), standard, run
            )
        above = (ratings > standard.mean) | (ratings == ratings.max())
        low, high = float(ratings[~above].mean()), float(ratings[above].mean())
        scores = self._score(data, Classification(above), Standard(), run)
        return LinkScorer(scores, low, high - low, np.array([[PROBIT_SLOPE, 0]]))

    def _score(self, data: Dataset, task: Task, standard: Standard, run: Run) -> Scorer:
        blocks, contexts = blocks_of(data, self.features)
        sizes = [block.groups[0].shape[0] for block in blocks]
        pairs = _sum_by_pair(sample(blocks, task, self, run), sizes, self.rank)
        scorers = [
            FactorScorer(0.0 if number else standard.mean, left, right * (standard.deviation / self.kept))
            for number, (left, right) in enumerate(pair.factors() for pair in pairs)
        ]
        return MachineScorer(tuple(contexts), tuple(scorers)) if contexts else scorers[0]


def _sum_by_pair(draws: Iterable[Draw], sizes: Sequence[int], rank: int) -> list[LowRankSum]:
    """Sum the draws' scores as a matrix for each pair of blocks. The first block's pairs take the terms t too."""
    pairs = list(combinations(range(len(sizes)), 2))
    ranks = [min(max(SERVED_RANK, rank + 2), sizes[a], sizes[b]) for a, b in pairs]
    sums = [
        LowRankSum((sizes[a], sizes[b]), kept, kept + max(2 * kept, rank + 2))
        for (a, b), kept in zip(pairs, ranks, strict=True)
    ]
    for bias, states, _ in draws:
        for (a, b), total in zip(pairs, sums, strict=True):
            if a > 0:
                total.add(states[a][:, :-1], states[b][:, :-1])
                continue
            left, right = np.insert(states[0], rank + 1, 1, axis=1), np.insert(states[b], rank, b == 1, axis=1)
            left[:, rank] += bias
            total.add(left, right)
    return sums
