"""Counting the users that two items share."""

import numpy as np

from penchant.domain.arrays import Floats, Indices, Sparse
from penchant.linalg.compiled import kernel
from penchant.linalg.heap import EMPTY, drain, offer


@kernel
def count_together(
    sources: Sparse, by_user: Sparse, start: int, stop: int, damping: Floats, slots: Indices, gram: Floats, kept: Sparse
) -> None:
    """Work out these rows of the product of `sources` and `by_user`, whose values are all above zero.

    If the sources are the items, `slots` places some of them in the rows and columns of `gram`, which gets their
    cells; else it is empty. Each row of `kept` gets the row's largest cells off the diagonal, times their column's
    damping, and keeps its zeros where there are too few.
    """
    sums, met = np.zeros(len(damping), np.float32), np.empty(len(damping) + 1, np.uint32)
    for row in range(start, stop):
        count = 0
        for entry in range(sources.starts[row], sources.starts[row + 1]):
            user, weight = sources.columns[entry], sources.values[entry]
            for shared in range(np.uint64(by_user.starts[user]), np.uint64(by_user.starts[user + 1])):
                column = np.uint32(by_user.columns[shared])
                met[np.uint64(count)] = column  # kept only if it is new; a branch here would be unpredictable
                count += sums[column] == 0
                sums[column] += weight * by_user.values[shared]
        first, last = kept.starts[row], kept.starts[row + 1]
        heap, least = np.full(last - first, EMPTY), np.float32(0)
        for column in met[:count]:
            if len(slots) and min(slots[row], slots[column]) >= 0:
                gram[slots[row], slots[column]] = sums[column]
            value, sums[column] = sums[column] * damping[column], 0
            if value >= least and (column != row or len(slots) == 0):
                least = offer(heap, value, int(np.int64(column)))
        drain(heap, kept.columns[first:last], kept.values[first:last])
