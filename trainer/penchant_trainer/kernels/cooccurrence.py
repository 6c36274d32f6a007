"""Counting the users that two items share."""

from typing import NamedTuple

import numpy as np

from penchant.domain.arrays import Floats, Sparse
from penchant.linalg.compiled import kernel
from penchant.linalg.heap import EMPTY, drain, offer

Span = tuple[int, int]  # the first row and the end


class Sample(NamedTuple):
    """Row j counts user u if lots[u] * bars[j] < weights[u], and then with the weight max(weights[u], bars[j]).

    Lots are uniform from 0 to 1, so on average each user counts with their own weight. A bar of 0 lets everyone in.
    """

    weights: Floats
    lots: Floats
    bars: Floats


@kernel
def add_lower_gram(by_item: Sparse, by_user: Sparse, weights: Floats, gram: Floats, rows: Span) -> None:
    """Add these rows of X' diag(weights) X to `gram`, up to the diagonal. Each user's items must rise."""
    starts, columns, values = by_user
    for row in range(*rows):
        sums = gram[row]
        for entry in range(by_item.starts[row], by_item.starts[row + 1]):
            user = by_item.columns[entry]
            weight = by_item.values[entry] * weights[user]
            for shared in range(np.uint64(starts[user]), np.uint64(starts[user + 1])):
                sums[np.uint32(columns[shared])] += weight * values[shared]
                if columns[shared] == row:
                    break


@kernel
def keep_strongest(
    sources: Sparse, by_user: Sparse, sample: Sample, damping: Floats, square: bool, kept: Sparse, rows: Span
) -> None:
    """Work out these rows of the product of `sources` and `by_user`, whose values are all above zero.

    Each row of `kept` gets the row's largest cells, times their column's damping, and keeps its zeros where there are
    too few. The diagonal of a `square` product, whose sources are the items, is left out.
    """
    (starts, columns, values), (weights, lots, bars) = by_user, sample
    sums, met = np.zeros(len(damping), np.float32), np.empty(len(damping) + 1, np.uint32)
    for row in range(*rows):
        count = work = 0
        for entry in range(sources.starts[row], sources.starts[row + 1]):
            user = sources.columns[entry]
            if lots[user] * bars[row] >= weights[user]:
                continue
            weight = sources.values[entry] * max(weights[user], bars[row])
            own = range(np.uint64(starts[user]), np.uint64(starts[user + 1]))
            work += starts[user + 1] - starts[user]
            if work > len(sums):  # looking through every column at the end now costs less than noting those met
                for shared in own:
                    sums[np.uint32(columns[shared])] += weight * values[shared]
                continue
            for shared in own:
                column = np.uint32(columns[shared])
                met[np.uint64(count)] = column  # kept only if it is new; a branch here would be unpredictable
                count += sums[column] == 0
                sums[column] += weight * values[shared]
        if work > len(sums):
            count = len(sums)
            for place in range(count):
                met[place] = place
        first, last = kept.starts[row], kept.starts[row + 1]
        heap, least = np.full(last - first, EMPTY), np.float32(0)
        for column in met[:count]:
            value, sums[column] = sums[column] * damping[column], 0
            if value > least and not (square and column == row):
                least = offer(heap, value, int(np.int64(column)))
        drain(heap, kept.columns[first:last], kept.values[first:last])
