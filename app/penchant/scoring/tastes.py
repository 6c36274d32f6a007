"""A linear image of any scorer, in which a user's new ratings are folded in."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from penchant.domain.arrays import Doubles, Floats, Frozen, Indices
from penchant.scoring.selection import LANES
from penchant.scoring.tables import set_sum

FACTORS = LANES - 2
BIAS, BASE = FACTORS, FACTORS + 1  # the lanes after the factors
SETTLED = 2.0  # how many times surer the scorer is of a trained user than its image would be
HALF_ACTIVE = 2  # picks


def activity(picks: ArrayLike) -> Doubles:
    return np.asarray(np.divide(picks, np.add(picks, HALF_ACTIVE)))


@dataclass(frozen=True, eq=False)
class Tastes(Frozen):
    """scorer(u, i) is about scale.liked + unit * t_u . q_i, where

        t_u = (the user's factors, a bias, 1)
        q_i = (the item's factors, 1, what an unknown user gives it).

    Before any rating, t_u is normal with these precisions, around the effects of u's features and picked items.
    """

    unit: float  # the scorer's typical error
    precisions: Doubles  # of the factors and the bias
    by_activity: Floats  # from the unknown user to the usual active one, whom a scorer may put far apart
    by_pick: Floats
    by_user_feature: Floats
    by_item_feature: Floats
    unknown_item: Floats

    def expected(self, picked: Indices, features: Indices) -> Floats:
        """Return how far from the unknown user's taste these items and features put a user."""
        by_picks = set_sum(self.by_pick, picked[picked < len(self.by_pick)]) + activity(len(picked)) * self.by_activity
        return np.asarray(by_picks + set_sum(self.by_user_feature, features), np.float32)

    def covariance(self, rated: Floats) -> Doubles:
        """Return how uncertain a taste is, after ratings of the items whose tastes these are."""
        design = rated[:, :BASE].astype(float)
        covariance = np.zeros((LANES, LANES))
        covariance[:BASE, :BASE] = np.linalg.inv(design.T @ design + np.diag(self.precisions))
        return covariance

    def step(self, kept: Floats, came: Floats, went: Floats, errors: Doubles, drift: Floats) -> Doubles:
        """Return the ridge step that brings a taste up to date.

        The first three hold the tastes of the items whose ratings were kept, came and went. `errors` are the scorer's
        on those that came and then on those that went. `drift` is the change in `expected`.
        """
        newness = 1 / SETTLED if len(kept) else 1.0
        pull = newness * errors @ np.concatenate([came, -went]) / self.unit + np.append(self.precisions, 0) * drift
        return np.asarray(self.covariance(np.concatenate([kept, newness**0.5 * came])) @ pull)
