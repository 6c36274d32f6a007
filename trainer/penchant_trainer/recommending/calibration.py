"""Fitting the intervals to the errors on held-out ratings."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, ndtri

from penchant.domain.arrays import Doubles, Floats
from penchant.domain.dataset import Dataset
from penchant.domain.events import Events
from penchant.domain.scale import Scale
from penchant.scoring.intervals import Intervals, place, traits
from penchant.scoring.scorer import Scorer
from penchant_trainer.metrics import predictions, root_mean_square
from penchant_trainer.run import Run

COVERAGE = 0.905  # a little over 90%, as the ratings to come are harder to predict than held-out ones
MOST_ROWS = 60_000
STRANGERS = 1000  # held-out ratings that are predicted again as by an unknown user, and again as of an unknown item
DOUBT = 5  # held-out ratings that are taken to miss by a quarter of the scale
SMALLEST_ERROR = 1e-6  # of the scale's width
SOFTNESS = 0.02  # of the corner in the quantile loss
# The weights of the user's traits, the item's and the curve, where there is too little to learn them from.
USUAL = np.array([0.6, 0.2, 0.02, 0.4, 0.15, 0.02, np.log(ndtri((1 + COVERAGE) / 2)) - 0.1, 0, 0])
PULL = np.array([5, 5, 5, 5, 5, 5, 0.5, 2, 2])  # towards those
LEAST = np.array([0.1, 0.1, 0, 0.1, 0.1, 0, -np.inf, -np.inf, -np.inf])  # erratic or little known is always wider


class TrainingErrors(NamedTuple):
    """The `traits` of every user and item, with a last row for the unknown one."""

    unit: float
    users: Doubles
    items: Doubles

    @classmethod
    def of(cls, data: Dataset, scorer: Scorer) -> Self:
        squares = np.square(_errors(scorer, data.ratings, data.scale))
        unit = max(float(np.sqrt(squares.sum() / max(len(squares), 1))), _least(data.scale))
        users, items = (
            traits(np.bincount(side, squares, count + 1) / unit**2, np.bincount(side, minlength=count + 1))
            for side, count in zip((data.ratings.users, data.ratings.items), data.shape, strict=True)
        )
        return cls(unit, users, items)

    def intervals(self, scale: Scale, weights: Doubles) -> tuple[Intervals, Floats]:
        """Return the intervals that have these weights, and the users' spreads."""
        for_users, for_items, (a, b, c) = np.split(weights, 3)
        item_spreads = (self.items @ for_items).astype(np.float32)
        intervals = Intervals(scale, self.unit, for_users, item_spreads, (float(a), float(b), float(c)))
        return intervals, (self.users @ for_users).astype(np.float32)


def typical_error(scorer: Scorer, test: Events, scale: Scale) -> float:
    """Return the RMSE on held-out ratings, steadied where they are few."""
    errors = np.append(_errors(scorer, test, scale), np.full(DOUBT, scale.width / 4))
    return max(root_mean_square(errors), _least(scale))


def calibrate(training: TrainingErrors, scorer: Scorer, test: Events, scale: Scale, unit: float, run: Run) -> Doubles:
    """Return the intervals' weights, by quantile regression of the logarithm of the held-out errors.

    Coverage then holds along each trait, and not only on the whole. Clipping to the scale does not change it, as
    the ratings lie within the scale too.
    """
    test = test.take(run.rng().permutation(len(test))[:MOST_ROWS])
    strangers = min(STRANGERS, len(test) // 4)
    rows = test.take(np.concatenate([np.arange(len(test)), np.arange(2 * strangers)]))
    rows.users[len(test) : len(test) + strangers] = rows.items[len(test) + strangers :] = -1
    errors = _errors(scorer, rows, scale)
    x = place(scale, rows.values + errors)
    design = np.column_stack([training.users[rows.users], training.items[rows.items], x**0, x, x**2])
    sizes, usual = np.log(np.abs(errors).clip(_least(scale))), USUAL.copy()
    usual[-3] += np.log(unit)
    stretch = (np.square(design).sum(axis=0) + PULL) ** -0.5  # makes the loss about equally steep along each weight

    def loss(point: Doubles) -> tuple[float, Doubles]:
        weights = stretch * point
        beyond = sizes - design @ weights
        value = SOFTNESS * np.logaddexp(0, beyond / SOFTNESS).sum() - (1 - COVERAGE) * beyond.sum()
        slope = (1 - COVERAGE - expit(beyond / SOFTNESS)) @ design
        return value + PULL @ (weights - usual) ** 2 / 2, stretch * (slope + PULL * (weights - usual))

    bounds = [(least, None) for least in LEAST / stretch]
    best = minimize(loss, usual / stretch, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-7})
    return np.asarray(stretch * best.x)


def _errors(scorer: Scorer, ratings: Events, scale: Scale) -> Doubles:
    # Predicted for the present, as requests are: what a model knows of a past day does not help with those.
    return predictions(scorer, replace(ratings, times=None), scale) - ratings.values


def _least(scale: Scale) -> float:
    return SMALLEST_ERROR * scale.width or 1.0
