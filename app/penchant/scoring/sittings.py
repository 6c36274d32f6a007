"""The scorer of a user's mood: ratings given in one sitting err in the same direction."""

from dataclasses import dataclass

import numpy as np

from penchant.domain.arrays import Doubles, Floats, Indices, Offsets
from penchant.linalg.compiled import kernel
from penchant.scoring.scorer import Scorer

SECONDS, DAMPING, WINDOW = 30.0, 4.0, 32


@dataclass(frozen=True, eq=False)
class SittingScorer(Scorer):
    """A correction to add to another scorer: the mean of its errors on the user's ratings near that time.

        d(u, t) = sum of k_j e_j / (DAMPING + sum of k_j),   k_j = 1 / (1 + |t - t_j| / SECONDS)

    The sums run over the WINDOW ratings on each side of t. It fades to 0 away from them, so it does the future no harm.
    """

    starts: Offsets  # of each user's ratings, which are in order of time
    times: Doubles
    errors: Floats

    def predict(self, users: Indices, items: Indices, times: Doubles | None = None) -> Doubles:
        corrections = np.zeros(len(users))
        if times is not None:
            _smooth(self.starts, self.times, self.errors, users, times, corrections)
        return corrections


@kernel
def _smooth(starts: Offsets, known: Doubles, errors: Floats, users: Indices, times: Doubles, out: Doubles) -> None:
    for pair in range(len(out)):
        if users[pair] < 0 or np.isnan(times[pair]):
            continue
        first, stop = starts[users[pair]], starts[users[pair] + 1]
        low, high = first, stop
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if known[middle] < times[pair] else (low, middle)
        total, weight = 0.0, DAMPING
        for j in range(np.uint64(max(first, low - WINDOW)), np.uint64(min(stop, low + WINDOW))):
            nearness = SECONDS / (SECONDS + abs(known[j] - times[pair]))
            total += nearness * errors[j]
            weight += nearness
        out[pair] = total / weight
