"""Regression, classification and ranking. The last two are regression on latent targets, which are drawn too."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from penchant.domain.arrays import Doubles, Floats, Indices, Mask

TaskName = Literal["regression", "classification", "ranking"]
SHARPEST = 1e3  # past this noise precision, rounding in float32 would outweigh the priors


class Task:
    """Regression: a target is the score plus normal noise. Targets should have a deviation of about 1."""

    def __init__(self, targets: NDArray[Any], unit: float | None = None) -> None:
        self.start: Floats = targets.astype(np.float32)
        self.unit = unit  # what an error of 1 is in ratings, where the targets are those

    def precision(self, squared_error: float, rng: np.random.Generator) -> float:
        """Draw the precision of the noise, whose prior is Gamma(1/2, 1/2)."""
        return min(rng.gamma((1 + len(self.start)) / 2, 2 / (1 + squared_error)), SHARPEST)

    def targets(self, scores: Floats, precision: float, rng: np.random.Generator) -> Floats:
        return self.start


class Classification(Task):
    """Probit: a case is positive when its score plus standard normal noise is."""

    def __init__(self, positive: Mask) -> None:
        super().__init__(np.where(positive, 1, -1))

    def precision(self, squared_error: float, rng: np.random.Generator) -> float:
        return 1.0

    def targets(self, scores: Floats, precision: float, rng: np.random.Generator) -> Floats:
        signs = self.start
        return (scores - signs * truncated_normal(-np.inf, signs * scores, rng)).astype(np.float32)


class Ranking(Task):
    """Thurstone's model: within a query, score plus noise puts the cases in the order of their targets.

    An order says nothing of units, so the latent targets keep the given ones' spread within queries. Nor does it
    say how high a query lies: `anchored` keeps each query's mean too, so that scores compare across queries.
    """

    def __init__(self, targets: Doubles, queries: Indices, *, anchored: bool) -> None:
        super().__init__(targets)
        self._order = np.lexsort((targets, queries))
        self._latent, queries = targets[self._order], queries[self._order]
        new_query = np.append(True, queries[1:] != queries[:-1])
        new_level = new_query | np.append(True, np.diff(self._latent) != 0)  # a level: equal targets in one query
        self._level_starts, self._lowest = np.flatnonzero(new_level), new_query[new_level]
        self._queries, levels = np.cumsum(new_query) - 1, np.cumsum(new_level) - 1
        self._sizes = np.bincount(self._queries)
        # A level is bounded by its two neighbours alone, so every other one can be drawn at once.
        self._halves = [(cases, levels[cases]) for cases in (np.flatnonzero(levels % 2 == side) for side in (0, 1))]
        means = self._means(self._latent)
        self._anchors, self._spread = means if anchored else None, np.linalg.norm(self._latent - means[self._queries])

    def targets(self, scores: Floats, precision: float, rng: np.random.Generator) -> Floats:
        scores, latent, noise = scores[self._order], self._latent, precision**-0.5
        for cases, levels in self._halves:
            floors = np.where(self._lowest, -np.inf, np.roll(np.maximum.reduceat(latent, self._level_starts), 1))
            ceilings = np.roll(np.where(self._lowest, np.inf, np.minimum.reduceat(latent, self._level_starts)), -1)
            own = scores[cases]
            gaps = truncated_normal((floors[levels] - own) / noise, (ceilings[levels] - own) / noise, rng)
            latent[cases] = own + noise * gaps
        heights = self._anchors
        if heights is None:
            heights = rng.normal(self._means(scores), noise / np.sqrt(self._sizes))
        latent -= self._means(latent)[self._queries]
        latent *= self._spread / (np.linalg.norm(latent) or 1)
        latent += heights[self._queries]
        targets = np.empty_like(scores)
        targets[self._order] = latent
        return targets

    def _means(self, values: NDArray[Any]) -> Doubles:
        return np.bincount(self._queries, values) / self._sizes


def truncated_normal(low: Doubles | float, high: NDArray[Any], rng: np.random.Generator) -> Doubles:
    """Draw standard normals between these bounds."""
    high = high.astype(np.float64)
    mirrored = low > -high  # the distribution function is precise in its lower tail alone
    low, high = np.where(mirrored, -high, low), np.where(mirrored, -low, high)
    floor = ndtr(low)
    drawn = ndtri((floor + rng.random(len(high)) * (ndtr(high) - floor)).clip(1e-300, 1 - 1e-16)).clip(low, high)
    return np.asarray(np.where(mirrored, -drawn, drawn))
