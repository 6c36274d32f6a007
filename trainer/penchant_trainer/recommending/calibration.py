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

COVERAGE = 0.905  # a little over 90%, as it is measured on a sample
MOST_ROWS, ROWS_AT_ONCE = 60_000, 1 << 20
STRANGERS = 5000  # held-out ratings that are predicted again as by an unknown user, and again as of an unknown item
DOUBT = 5  # held-out ratings that are taken to miss by a quarter of the scale
SMALLEST_ERROR = 1e-6  # of the scale's width
SOFTNESS = 0.02  # of the corner in the quantile loss
# The weights of the user's traits, the item's and the curve, where there is too little to learn them from.
USUAL = np.array([0.6, 0.2, 0.02, 0.4, 0.15, 0.02, np.log(ndtri((1 + COVERAGE) / 2)) - 0.1, 0, 0])
PULL = np.array([5, 5, 5, 5, 5, 5, 0.5, 2, 2])  # towards those
LEAST = np.array([0.1, 0.1, 0, 0.1, 0.1, 0, -np.inf, -np.inf, -np.inf])  # erratic or little known is always wider


class TrainingErrors(NamedTuple):
    """A scorer, and the `traits` that its errors give every user and item, with a last row for the unknown one."""

    scorer: Scorer
    scale: Scale
    unit: float
    users: Doubles
    items: Doubles

    @classmethod
    def of(cls, data: Dataset, scorer: Scorer) -> Self:
        users, items = (np.zeros((2, count + 1)) for count in data.shape)  # summed squares, and counts
        for start in range(0, len(data.ratings), ROWS_AT_ONCE):
            ratings = data.ratings.take(slice(start, start + ROWS_AT_ONCE))
            squares = np.square(_errors(scorer, ratings, data.scale))
            for sums, side in (users, ratings.users), (items, ratings.items):
                sums += np.bincount(side, squares, sums.shape[1]), np.bincount(side, minlength=sums.shape[1])
        unit = max(float(np.sqrt(users[0].sum() / max(len(data.ratings), 1))), _least(data.scale))
        return cls(scorer, data.scale, unit, *(traits(total / unit**2, counts) for total, counts in (users, items)))

    def observe(self, ratings: Events) -> tuple[Doubles, Doubles]:
        """Return what the weights multiply for each of these new ratings, and the logarithm of its error."""
        errors = _errors(self.scorer, ratings, self.scale)
        x = place(self.scale, ratings.values + errors)
        design = np.column_stack([self.users[ratings.users], self.items[ratings.items], x**0, x, x**2])
        return design, np.log(np.abs(errors).clip(_least(self.scale)))

    def intervals(self, weights: Doubles) -> tuple[Intervals, Floats]:
        """Return the intervals that have these weights, and the users' spreads."""
        for_users, for_items, (a, b, c) = np.split(weights, 3)
        item_spreads = (self.items @ for_items).astype(np.float32)
        intervals = Intervals(self.scale, self.unit, for_users, item_spreads, (float(a), float(b), float(c)))
        return intervals, (self.users @ for_users).astype(np.float32)


def typical_error(scorer: Scorer, test: Events, scale: Scale) -> float:
    """Return the RMSE on held-out ratings, steadied where they are few."""
    errors = np.append(_errors(scorer, test, scale), np.full(DOUBT, scale.width / 4))
    return max(root_mean_square(errors), _least(scale))


def calibrate(training: TrainingErrors, test: Events, run: Run) -> Doubles:
    """Return the intervals' weights, by quantile regression of the logarithm of the held-out errors.

    Coverage then holds along each trait, and not only on the whole. Clipping to the scale does not change it, as
    the ratings lie within the scale too.
    """
    test = test.take(run.rng().choice(len(test), min(len(test), MOST_ROWS), replace=False))
    strangers = min(STRANGERS, len(test) // 2)
    rows = test.take(np.concatenate([np.arange(len(test)), np.arange(2 * strangers)]))
    rows.users[len(test) : len(test) + strangers] = rows.items[len(test) + strangers :] = -1
    usual = USUAL.copy()
    usual[-3] += np.log(typical_error(training.scorer, test, training.scale))
    return fit_quantile(*training.observe(rows), usual, PULL, LEAST)


def fit_quantile(design: Doubles, sizes: Doubles, usual: Doubles, pull: Doubles, least: Doubles) -> Doubles:
    """Return the weights for which the share COVERAGE of the sizes lies below design @ weights."""
    stretch = (np.square(design).sum(axis=0) + pull) ** -0.5  # makes the loss about equally steep along each weight

    def loss(point: Doubles) -> tuple[float, Doubles]:
        weights = stretch * point
        beyond = sizes - design @ weights
        value = SOFTNESS * np.logaddexp(0, beyond / SOFTNESS).sum() - (1 - COVERAGE) * beyond.sum()
        slope = (1 - COVERAGE - expit(beyond / SOFTNESS)) @ design
        return value + pull @ (weights - usual) ** 2 / 2, stretch * (slope + pull * (weights - usual))

    bounds = [(bound, None) for bound in least / stretch]
    best = minimize(loss, usual / stretch, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-7})
    return np.asarray(stretch * best.x)


def _errors(scorer: Scorer, ratings: Events, scale: Scale) -> Doubles:
    # Predicted for the present, as requests are: what a model knows of a past day does not help with those.
    return predictions(scorer, replace(ratings, times=None), scale) - ratings.values


def _least(scale: Scale) -> float:
    return SMALLEST_ERROR * scale.width or 1.0
