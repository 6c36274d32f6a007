"""How good top-10 lists are."""

from itertools import islice

import numpy as np

from penchant.domain.arrays import Doubles, Indices, Mask
from penchant.domain.dataset import Dataset
from penchant.domain.events import Events
from penchant.domain.report import RankingMetrics, RankingReport
from penchant.scoring.recommender import Recommender
from penchant_trainer.run import Run

LENGTH = 10
DISCOUNTS = 1 / np.log2(np.arange(LENGTH) + 2)


def ranking_report(recommender: Recommender, train: Dataset, test: Events, run: Run) -> RankingReport | None:
    """Measure the lists of the users who liked a test item, if there are any."""
    wanted = wanted_items(train, test)
    return measure_lists(recommender, wanted, run) if len(wanted) else None


def wanted_items(train: Dataset, test: Events) -> Events:
    """Return the test ratings in the top quarter of the scale, less those of items that a list leaves out as seen.

    An item that training lacks stays, as a miss. Users that it lacks cannot be told apart, and go.
    """
    liked = test.take((test.values >= train.scale.liked) & (test.users >= 0))
    keys, seen = liked.pair_keys(), train.interactions.pair_keys()
    return liked.take(seen.searchsorted(keys) == seen.searchsorted(keys, "right"))


def measure_lists(recommender: Recommender, wanted: Events, run: Run) -> RankingReport:
    """Measure these users' lists, beside the most popular items that they have not seen."""
    users = np.unique(wanted.users)
    popular = np.argsort(-recommender.popularity, kind="stable")
    ours, theirs = np.full((2, len(users), LENGTH), -1, np.int32)
    for row in run.steps(len(users)):
        found = recommender.top(recommender.trained_profile(users[row]), LENGTH).items
        seen = set(recommender.people.picked.row(users[row])[0].tolist())
        unseen = list(islice((item for item in popular if item not in seen), LENGTH))
        ours[row, : len(found)], theirs[row, : len(unseen)] = found, unseen
    measured = measure(ours, wanted, len(popular))
    return RankingReport(**measured.model_dump(), popularity=measure(theirs, wanted, len(popular)))


def measure(lists: Indices, wanted: Events, item_count: int) -> RankingMetrics:
    """`lists` has a row for each user of `wanted`, in order of number, padded with -1."""
    users, counts = np.unique(wanted.users, return_counts=True)
    found = hits(users, lists, wanted)
    return RankingMetrics(
        ndcg=float(np.mean(found @ DISCOUNTS / ideal_gains(counts))),
        recall=float(np.mean(found.sum(axis=1) / counts)),
        coverage=len(np.unique(lists[lists >= 0])) / item_count,
    )


def hits(users: np.ndarray, lists: Indices, wanted: Events) -> Mask:
    return np.isin(users.astype(np.int64)[:, None] << 32 | lists, wanted.pair_keys()) & (lists >= 0)


def ideal_gains(counts: np.ndarray) -> Doubles:
    """Return the DCG of the best list for users who want this many items."""
    return np.asarray(np.cumsum(DISCOUNTS)[np.minimum(counts, LENGTH) - 1])
