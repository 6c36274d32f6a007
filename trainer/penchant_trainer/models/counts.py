"""Numbers of ratings, for the defaults that follow from the data's density."""

import numpy as np

from penchant.domain.arrays import Offsets

BUSIEST = 16  # the counts that are compared


def without_outliers(counts: Offsets) -> Offsets:
    """Lower the counts that stand far above the rest, so that a crawler or a shared account sets no default for all.

    None may be over twice the second highest, four times the third, and so on. An ordinary long tail passes.
    """
    highest = np.sort(counts[counts > 0])[::-1][:BUSIEST]
    return counts.clip(max=np.min(highest << np.arange(len(highest))))
