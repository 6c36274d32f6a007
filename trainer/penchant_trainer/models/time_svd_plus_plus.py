"""Koren's timeSVD++."""

from dataclasses import replace

import numpy as np
from pydantic import Field

from penchant.domain.arrays import Doubles, Floats, Indices, Sparse
from penchant.domain.dataset import Dataset
from penchant.linalg.sparse import group
from penchant.scoring.blend import BlendScorer
from penchant.scoring.factors import FactorScorer
from penchant.scoring.scorer import Scorer
from penchant.scoring.temporal import Timeline, TimeScorer
from penchant_trainer.models.sgd import Term
from penchant_trainer.models.svd_plus_plus import SvdPlusPlus
from penchant_trainer.run import Run

# A time effect rests on few ratings, so it learns more slowly than the biases that it refines.
DAY_PACE, PERIOD_PACE, DRIFT_PACE = 0.3, 0.1, 0.1


class TimeSvdPlusPlus(SvdPlusPlus):
    """SVD++ in which users drift and have moods, and items go in and out of fashion.

        r(u, i, t) = svd++(u, i) + b_{u, day(t)} + c_{i, period(t)} + dev_u(t) (alpha_u + a_u . q_i)

    dev_u(t) runs from -1 to 1 over the user's history and stays put outside it (see `Timeline`). A later time, or
    none, gets the user's latest taste and the item's last period. An unknown user or item has no time effects of
    its own. Where no rating has a time, this is SVD++.
    """

    periods: int = Field(10, ge=1, le=10_000)
    """How many periods, of equally many ratings, an item's bias may differ between."""

    def fit(self, data: Dataset, run: Run) -> Scorer:
        ratings, (user_count, item_count) = data.ratings, data.shape
        if ratings.times is None or np.isnan(ratings.times).all():
            return super().fit(data, run)
        timeline = Timeline.of(ratings.users, ratings.times, user_count, self.periods)
        moments = timeline.locate(ratings.users, ratings.times)
        dated = np.isfinite(ratings.times).astype(float)
        deviations = dated * moments.deviations
        days, periods = _Cells(ratings.users, moments.days), _Cells(ratings.items, moments.periods)
        design = self.design(data)
        terms = [
            *design.terms,
            days.term(dated, DAY_PACE),
            periods.term(dated, PERIOD_PACE),
            Term(ratings.users, user_count, deviations, DRIFT_PACE),
        ]
        learnt = self.descend(replace(design, terms=terms, deviations=deviations), run)
        day_biases, period_biases, alpha = learnt.biases[2:]
        effects = TimeScorer(
            timeline,
            days.table(day_biases, user_count),
            periods.table(period_biases, item_count),
            FactorScorer.with_biases(0.0, learnt.a, learnt.q, alpha, np.zeros(item_count)),
        )
        return BlendScorer(0.0, (1.0, 1.0), (learnt.scorer(), effects))


class _Cells:
    """The distinct (row, column) pairs among the ratings, in rising order. Each has a bias."""

    def __init__(self, rows: Indices, columns: Indices) -> None:
        keys = (rows.astype(np.int64) << 32) + columns
        _, firsts, slots = np.unique(keys, return_index=True, return_inverse=True)
        self._rows, self._columns, self._slots = rows[firsts], columns[firsts], slots.astype(np.int32)

    def term(self, x: Doubles, pace: float) -> Term:
        return Term(self._slots, len(self._rows), x, pace)

    def table(self, biases: Floats, row_count: int) -> Sparse:
        return group(self._rows, self._columns, biases, row_count)
