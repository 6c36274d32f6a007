"""Thinning ratings to what a measurement needs."""

from penchant.domain.arrays import Mask
from penchant.domain.events import Events
from penchant_trainer.run import Run


def of_some_users(ratings: Events, most: int, run: Run, among: Mask) -> Events:
    """Return the marked ratings of users drawn at random, about `most` in all, or all if there are no more."""
    drawn = run.rng().random(ratings.users.max(initial=0) + 1) * among.sum() < most
    return ratings.take(among & drawn[ratings.users])
