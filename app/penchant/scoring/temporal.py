"""The scorer of effects that change with time."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from penchant.domain.arrays import Doubles, Frozen, Indices, Sparse
from penchant.linalg.compiled import kernel
from penchant.scoring.factors import FactorScorer
from penchant.scoring.scorer import Scorer

DAY = 86_400.0
LAST_DAY = 2**31 - 1
DRIFT_POWER = 0.4  # tastes move less than in proportion to the time that passes


class Moments(NamedTuple):
    """Times as the model sees them."""

    deviations: Doubles  # dev_u(t), from -1 to 1: how early or late in the user's history
    days: Indices
    periods: Indices


@dataclass(frozen=True, eq=False)
class Timeline(Frozen):
    """Places a time in its user's history, and among periods that hold equally many ratings.

        dev_u(t) = sign(x) |x|^0.4,   x = (t - t_u) / max |t' - t_u|

    t_u is the mean of the user's rating times t'. Nothing is extrapolated: a time outside the user's history
    counts as its nearer end, and the first and last periods have no outer end.
    """

    histories: Doubles  # each user's first, mean and last time, then zeros for the unknown user
    edges: Doubles  # where the periods meet

    @classmethod
    def of(cls, users: Indices, times: Doubles, user_count: int, periods: int) -> Self:
        """Lay out the ratings' times, of which at least one is known."""
        known = ~np.isnan(times)
        users, times = users[known], times[known]
        mean = np.bincount(users, times, user_count + 1) / np.bincount(users, minlength=user_count + 1).clip(1)
        first, last = mean.copy(), mean.copy()
        first[users] = last[users] = times
        np.minimum.at(first, users, times)
        np.maximum.at(last, users, times)
        edges = np.quantile(times, np.arange(1, periods) / periods)
        return cls(np.column_stack([first, mean.clip(first, last), last]), edges)

    def locate(self, users: Indices, times: Doubles | None) -> Moments:
        """A time that is NaN or not given comes after every other."""
        times = np.full(len(users), np.inf) if times is None else np.fmin(times, np.inf)
        moments = Moments(np.zeros(len(users)), np.empty_like(users), self.edges.searchsorted(times).astype(np.int32))
        _locate(self.histories, users, times, moments.deviations, moments.days)
        return moments


@dataclass(frozen=True, eq=False)
class TimeScorer(Scorer):
    """A correction to add to a scorer that knows nothing of time.

        d(u, i, t) = b_{u, day(t)} + c_{i, period(t)} + dev_u(t) drift(u, i)

    A day or period with no ratings has no bias, so the future gets each user's latest taste and no day's mood.
    """

    timeline: Timeline
    user_days: Sparse  # b: a row for each user, by rising day
    item_periods: Sparse  # c: a row for each item, by rising period
    drift: FactorScorer

    def predict(self, users: Indices, items: Indices, times: Doubles | None = None) -> Doubles:
        moments = self.timeline.locate(users, times)
        corrections = moments.deviations * self.drift.predict(users, items)
        _add_entries(self.user_days, users, moments.days, corrections)
        _add_entries(self.item_periods, items, moments.periods, corrections)
        return corrections


@kernel
def _locate(histories: Doubles, users: Indices, times: Doubles, deviations: Doubles, days: Indices) -> None:
    for row in range(len(users)):
        first, mean, last = histories[users[row], 0], histories[users[row], 1], histories[users[row], 2]
        if last > first:
            x = (min(max(times[row], first), last) - mean) / max(mean - first, last - mean)
            deviations[row] = np.copysign(abs(x) ** DRIFT_POWER, x)
        days[row] = np.floor(min(max(times[row] / DAY, -LAST_DAY), LAST_DAY))


@kernel
def _add_entries(table: Sparse, rows: Indices, columns: Indices, out: Doubles) -> None:
    for pair in range(len(out)):
        if rows[pair] < 0:
            continue
        low, high = table.starts[rows[pair]], table.starts[rows[pair] + 1]
        while low < high:
            middle = (low + high) // 2
            if table.columns[middle] == columns[pair]:
                out[pair] += table.values[middle]
                break
            low, high = (middle + 1, high) if table.columns[middle] < columns[pair] else (low, middle)
