"""The inner loops of a top-N list."""

import numpy as np
from numpy.typing import NDArray

from penchant.domain.arrays import Floats, Indices, Mask, Sparse
from penchant.linalg.compiled import kernel
from penchant.linalg.heap import EMPTY, drain, offer
from penchant.linalg.vectors import WIDTH, load, multiply, multiply_add, total

LANES = 2 * WIDTH  # the length of every user's and item's vector and taste
CLOSED = np.float32(-np.inf)  # as a link: the item may not be listed
LEAST_SHARE = np.float32(0.05)  # of its prior, which an item keeps whatever speaks against it
TASTES = np.linspace(-12, 12, 1025)  # values of t_u . q_i at which likings are tabled, as exp and pow are slow
_LOWEST_TASTE, _PLACES_A_UNIT = TASTES[0], 1 / (TASTES[1] - TASTES[0])
_BLOCK = 128
_SLACK = np.float32(1.0001)  # keeps a bound above what it bounds, whatever the rounding


def largest(scores: Floats, among: NDArray[np.intp], n: int) -> NDArray[np.intp]:
    """Return the n of these places that have the highest scores, highest first, and in their own order in a tie."""
    if len(among) > n:
        among = among[scores[among] >= np.partition(scores[among], -n)[-n]]
    return among[np.argsort(-scores[among], kind="stable")[:n]]


@kernel
def add_rows(table: Sparse, rows: Indices, weights: Floats, out: Floats) -> None:
    """Add these rows of the table, weighted, to `out`. Rows past its end are empty."""
    starts, columns, values = table
    for k in range(len(rows)):
        if rows[k] < len(starts) - 1:
            weight = weights[k]
            for entry in range(np.uint64(starts[rows[k]]), np.uint64(starts[rows[k] + 1])):
                out[np.uint32(columns[entry])] += weight * values[entry]


@kernel
def add_head(
    levels: np.ndarray, steps: Floats, slots: Indices, members: Indices, items: Indices, weights: Floats, out: Floats
) -> None:
    """The same for the dense table of a `Head`."""
    rows, scales, count = np.zeros(len(items) + 3, np.uint32), np.zeros(len(items) + 3, np.float32), 0
    for k in range(len(items)):
        if items[k] < len(slots) and slots[items[k]] >= 0:
            rows[count], scales[count] = slots[items[k]], weights[k] * steps[slots[items[k]]]
            count += 1
    sums = np.zeros(len(members), np.float32)
    for k in range(0, count, 4):  # four rows at a time spare loads and stores of the sums
        a, b, c, d = levels[rows[k]], levels[rows[k + 1]], levels[rows[k + 2]], levels[rows[k + 3]]
        p, q, r, s = scales[k], scales[k + 1], scales[k + 2], scales[k + 3]
        for j in range(len(sums)):
            sums[j] += p * np.float32(a[j]) + q * np.float32(b[j]) + r * np.float32(c[j]) + s * np.float32(d[j])
    for j in range(len(sums)):
        out[np.uint32(members[j])] += sums[j]


@kernel
def select(
    shelves: tuple[tuple[Floats, Floats, Floats], ...],
    likings: Floats,
    vectors: Floats,
    tastes: Floats,
    row: int,
    links: Floats,
    closed: Indices,
    allowed: Mask,
    items: Indices,
    scores: Floats,
) -> int:
    """Fill `items` and `scores` with the best open items of the user in `row`, and return how many there are.

    The list is exact. An item is passed over only if it could not get in even with a vector parallel to the user's
    and a certainty of being liked. `likings` is like^power at each of TASTES. `allowed` is empty if every item is.
    """
    heap, hopefuls, picks = np.full(len(items), EMPTY), np.empty(_BLOCK, np.uint32), np.empty(_BLOCK, np.float32)
    length, least, first = np.sqrt(_dot(vectors, row, vectors, row)), np.float32(0), 0
    for item in closed:
        if item < len(links):
            links[item] = CLOSED
    for item in range(len(allowed)):
        links[item] = links[item] if allowed[item] else CLOSED
    for item_vectors, item_tastes, terms in shelves:
        priors, gains, reaches, own = terms[0], terms[1], terms[2], links[first:]
        for start in range(0, len(priors), _BLOCK):
            # Each stage keeps what is still hopeful without a branch, which would be unpredictable.
            bar, count, block = least / _SLACK, 0, range(np.uint64(start), np.uint64(min(start + _BLOCK, len(priors))))
            for k in block:
                count += max(own[k], np.float32(0)) + priors[k] + length * reaches[k] >= bar
            if count == 0:
                continue
            count = 0
            for k in block:
                hopefuls[np.uint64(count)] = k
                count += (max(own[k], np.float32(0)) + priors[k] + length * reaches[k] >= bar) & (own[k] != CLOSED)
            left = 0
            for j in range(count):
                k = hopefuls[j]
                pick = own[k] + priors[k] + gains[k] * _dot(vectors, row, item_vectors, k)
                hopefuls[np.uint64(left)], picks[np.uint64(left)] = k, max(pick, LEAST_SHARE * priors[k])
                left += picks[np.uint64(left)] >= least
            for j in range(left):
                place = (_dot(tastes, row, item_tastes, hopefuls[j]) - _LOWEST_TASTE) * _PLACES_A_UNIT
                place = min(max(place, 0), len(likings) - 1.001)
                below = np.uint32(place)
                picks[j] *= likings[below] + (place - below) * (likings[below + 1] - likings[below])
            for j in range(left):
                if picks[j] >= least:
                    least = offer(heap, picks[j], first + hopefuls[j])
        first += len(priors)
    return drain(heap, items, scores)


@kernel
def _dot(left: Floats, i: int, right: Floats, j: int) -> np.float32:
    front = multiply(load(left, i, 0), load(right, j, 0))
    return np.float32(total(multiply_add(load(left, i, WIDTH), load(right, j, WIDTH), front)))
