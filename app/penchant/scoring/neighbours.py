"""The scorer of the neighbourhood models."""

from dataclasses import dataclass

import numpy as np

from penchant.domain.arrays import Doubles, Indices, Offsets, Sparse
from penchant.linalg.compiled import kernel
from penchant.scoring.scorer import Scorer


@dataclass(frozen=True, eq=False)
class NeighbourScorer(Scorer):
    """A correction to add to another scorer: the weighted mean of its errors on a pair's neighbours.

        d(u, i) = sum of s_ij e_uj / (damping + sum of s_ij)

    The sums run over the `count` items j most like i among those that u rated. With `by_user`, users and items
    swap places. A pair with no such neighbours, or an unknown user or item, gets 0.
    """

    similar: Sparse  # s: a row for each item, most similar first
    errors: Sparse  # e: a row for each user
    count: int
    damping: float
    by_user: bool

    def predict(self, users: Indices, items: Indices, times: Doubles | None = None) -> Doubles:
        if self.by_user:
            users, items = items, users
        corrections, entries = np.zeros(len(users)), np.zeros(len(self.similar.starts) - 1, np.int32)
        order = users.argsort()
        _average(self.similar, self.errors, self.count, self.damping, users, items, order, entries, corrections)
        return corrections


@kernel
def _average(
    similar: Sparse,
    errors: Sparse,
    count: int,
    damping: float,
    users: Indices,
    items: Indices,
    order: Offsets,
    entries: Indices,
    out: Doubles,
) -> None:
    """Take the pairs by rising user, so that each user's row is spread over `entries` once.

    `entries[j] - 1` is the last entry of `errors` seen for item j, and so is stale if it lies before this row.
    """
    spread = -1
    for pair in order:
        u, i = users[pair], items[pair]
        if u < 0 or i < 0:
            continue
        first = errors.starts[u]
        if u != spread:
            spread = u
            for entry in range(first, errors.starts[u + 1]):
                entries[errors.columns[entry]] = entry + 1
        total, weight, found = 0.0, damping, 0
        for neighbour in range(similar.starts[i], similar.starts[i + 1]):
            entry = entries[similar.columns[neighbour]] - 1
            if entry >= first:
                total += similar.values[neighbour] * errors.values[entry]
                weight += similar.values[neighbour]
                found += 1
                if found == count:
                    break
        if found:
            out[pair] = total / weight
