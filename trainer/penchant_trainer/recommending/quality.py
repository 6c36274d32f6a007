"""How good top-10 lists are."""

import numpy as np

from penchant.domain.arrays import Indices
from penchant.domain.dataset import Dataset
from penchant.domain.events import Events
from penchant.domain.report import RankingMetrics, RankingReport
from penchant.scoring.recommender import Recommender
from penchant_trainer.run import Run

LENGTH = 10
DISCOUNTS = 1 / np.log2(np.arange(LENGTH) + 2)


def ranking_report(recommender: Recommender, train: Dataset, test: Events, run: Run) -> RankingReport | None:
    """Measure the lists of the users who liked a test item, beside the most popular items that they have not seen."""
    liked = test.take((test.values >= train.scale.liked) & (test.users >= 0))
    users = np.unique(liked.users)
    if len(users) == 0:
        return None
    popular = np.argsort(-np.bincount(train.ratings.items, minlength=train.shape[1]), kind="stable")
    ours, theirs = np.full((2, len(users), LENGTH), -1, np.int32)
    for row in run.steps(len(users)):
        profile = recommender.trained_profile(users[row])
        found = recommender.top(profile, LENGTH).items
        unseen = np.setdiff1d(popular[: LENGTH + len(profile.seen)], profile.seen, assume_unique=True)[:LENGTH]
        ours[row, : len(found)], theirs[row, : len(unseen)] = found, unseen
    measured = measure(ours, liked, train.shape[1])
    return RankingReport(**measured.model_dump(), popularity=measure(theirs, liked, train.shape[1]))


def measure(lists: Indices, relevant: Events, item_count: int) -> RankingMetrics:
    """`lists` has a row for each user of `relevant`, in order of number, padded with -1."""
    users, counts = np.unique(relevant.users, return_counts=True)
    hits = np.isin(users.astype(np.int64)[:, None] << 32 | lists, relevant.pair_keys()) & (lists >= 0)
    ideal = np.cumsum(DISCOUNTS)[np.minimum(counts, LENGTH) - 1]
    return RankingMetrics(
        ndcg=float(np.mean(hits @ DISCOUNTS / ideal)),
        recall=float(np.mean(hits.sum(axis=1) / counts)),
        coverage=len(np.unique(lists[lists >= 0])) / item_count,
    )
