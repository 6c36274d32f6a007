"""Numbers of ratings, for the defaults that follow from the data's density."""

import numpy as np

from penchant.domain.arrays import Offsets

ORDINARY = 0.999  # the share of the users, or of the items, whose counts stand as they are


def without_outliers(counts: Offsets) -> Offsets:
    """Lower the very highest counts to the next, so that a crawler or a shared account sets no default for all."""
    return counts.clip(max=np.quantile(counts[counts > 0], ORDINARY, method="lower"))
