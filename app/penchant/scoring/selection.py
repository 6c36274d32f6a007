"""The inner loops of a top-N list."""

import numpy as np

from penchant.domain.arrays import Floats, Indices, Mask, Sparse
from penchant.linalg.compiled import kernel
from penchant.linalg.heap import EMPTY, drain, offer
from penchant.linalg.vectors import WIDTH, load, multiply, multiply_add, total

LANES = 2 * WIDTH  # the length of every user's and item's vector and taste
CLOSED = np.float32(-np.inf)  # as a link: the item may not be listed
LEAST_SHARE = np.float32(0.05)  # of its prior, which an item keeps whatever speaks against it
_SLACK = np.float32(1.0001)  # keeps a bound above what it bounds, whatever the rounding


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
    """The same for the dense table whose row for item j is steps[slots[j]] * levels[slots[j]], over `members`."""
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
    liking: tuple[float, float, float],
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
    and a certainty of being liked. `allowed` is empty if every item is.
    """
    slope, lean, power = np.float32(liking[0]), np.float32(liking[1]), np.float32(liking[2])
    heap, least, first = np.full(len(items), EMPTY), np.float32(0), 0
    length = _SLACK * np.sqrt(_dot(vectors, row, vectors, row))
    for item in closed:
        links[item] = CLOSED
    for item_vectors, item_tastes, terms in shelves:
        priors, gains, reaches, own = terms[0], terms[1], terms[2], links[first:]
        for k in range(len(priors)):
            if max(own[k], np.float32(0)) + priors[k] + length * reaches[k] < least / _SLACK:
                continue
            if own[k] == CLOSED or (len(allowed) and not allowed[first + k]):
                continue
            pick = max(own[k] + priors[k] + gains[k] * _dot(vectors, row, item_vectors, k), LEAST_SHARE * priors[k])
            if pick >= least:
                against = np.exp(-slope * _dot(tastes, row, item_tastes, k) - lean)
                least = offer(heap, pick * (np.float32(1) + against) ** -power, first + k)
        first += len(priors)
    return drain(heap, items, scores)


@kernel
def _dot(left: Floats, i: int, right: Floats, j: int) -> np.float32:
    front = multiply(load(left, i, 0), load(right, j, 0))
    return np.float32(total(multiply_add(load(left, i, WIDTH), load(right, j, WIDTH), front)))
