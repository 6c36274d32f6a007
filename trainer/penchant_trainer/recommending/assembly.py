"""Building the recommender around a fitted scorer."""

from typing import TYPE_CHECKING

import numpy as np

from penchant.domain.dataset import Dataset
from penchant.domain.report import RankingReport
from penchant.linalg.sparse import group
from penchant.scoring.recommender import Recommender
from penchant.scoring.scorer import Scorer
from penchant_trainer.recommending.quality import ranking_report
from penchant_trainer.run import Run

if TYPE_CHECKING:
    from penchant_trainer.fitting import HeldOut


def fit_recommender(
    data: Dataset, scorer: Scorer, held_out: "HeldOut", run: Run
) -> tuple[Recommender, RankingReport | None]:
    """Return the recommender of `scorer`, which was fitted on all of `data`, and its quality on held-out data."""
    trial = _assemble(held_out.train, held_out.scorer)
    return _assemble(data, scorer), ranking_report(trial, held_out.train, held_out.test, run)


def _assemble(data: Dataset, scorer: Scorer) -> Recommender:
    users = np.concatenate([data.ratings.users, data.interactions.users])
    items = np.concatenate([data.ratings.items, data.interactions.items])
    seen = group(users, items, np.ones(len(users)), data.shape[0])
    popularity = np.bincount(items, minlength=data.shape[1]).astype(float)
    return Recommender(data.scale, data.user_ids, data.item_ids, scorer, seen, popularity)
