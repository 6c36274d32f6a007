"""Links from the items that a user has to those that they may want, from the users that items share."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import inv

from penchant.domain.arrays import Floats, Frozen, Indices, Sparse
from penchant.domain.features import Features
from penchant.linalg.sparse import group, row_numbers, transpose
from penchant.scoring.history import NO_ITEMS
from penchant_trainer.blocks import chunks
from penchant_trainer.kernels.cooccurrence import count_together
from penchant_trainer.recommending.picks import PickMatrix
from penchant_trainer.run import Run

HEAD_SIZE = 2048  # its links take 4 MB, and a list reads 2 KB of them for each of the user's items
NEIGHBOURS, FAVOURITES = 32, 200  # the most that are kept for an item, and for a feature of users
KEPT_FOR_A_USER = 8  # so that rare items and features take little memory
LONGEST_HISTORY = 2000  # a user costs the square of their items, so longer ones are sampled
DOUBT = 10  # users who are taken to have picked an item, or to have a feature, and nothing else
POPULARITY_POWER = 0.15
DROPOUT = 0.5  # the part of each item's penalty that grows with its popularity


@dataclass(frozen=True, eq=False)
class Cooccurrence(Frozen):
    """G = X' W X, where X holds the strengths. W makes a user with n items weigh 1 / sqrt(n), and a pick 1 on average.

    neighbours[j, i] = G[j, i] / (users of j + DOUBT) / (users of i)^POPULARITY_POWER
    """

    members: Indices  # of the head
    slots: Indices
    gram: Floats  # G among the members
    neighbours: Sparse

    @classmethod
    def of(cls, picks: PickMatrix, run: Run) -> Self:
        counts, by_user = picks.item_counts, _sampled(picks, run)
        members = np.sort(np.argsort(-counts, kind="stable")[:HEAD_SIZE]).astype(np.int32)
        slots = np.full(len(counts), -1, np.int32)
        slots[members] = np.arange(len(members))
        weights = picks.user_counts.clip(1) ** -0.5
        weights *= max(len(picks), 1) / max(weights @ picks.user_counts, 1)
        sources = picks.by_item if by_user is picks.by_user else transpose(by_user, len(counts))
        sources = sources._replace(values=sources.values * weights.astype(np.float32)[sources.columns])
        gram, damping = np.zeros((len(members),) * 2, np.float32), counts.clip(1) ** -POPULARITY_POWER
        return cls(members, slots, gram, _strongest(sources, by_user, NEIGHBOURS, damping, slots, gram, run))

    def ease(self, regularization: float) -> Floats:
        """Return the links among the members: each one's picks as a ridge regression on those of all the others."""
        system = self.gram.copy()
        np.fill_diagonal(system, (1 + DROPOUT) * system.diagonal() + regularization)
        inverse = inv(system.T, overwrite_a=True, assume_a="pos")
        links = np.ascontiguousarray(inverse / -inverse.diagonal())
        np.fill_diagonal(links, 0)
        return links


def favourites(picks: PickMatrix, features: Features, run: Run) -> Sparse:
    """Return, for each feature, the items that its users pick most, with the share of them who do."""
    sources = transpose(features.rows, len(features))
    no_gram = np.empty((0, 0), np.float32)
    return _strongest(sources, picks.by_user, FAVOURITES, np.ones(picks.shape[1]), NO_ITEMS, no_gram, run)


def _strongest(
    sources: Sparse, by_user: Sparse, most: int, damping: np.ndarray, slots: Indices, gram: Floats, run: Run
) -> Sparse:
    users, factors = np.diff(sources.starts), damping.astype(np.float32)
    starts = np.append(0, np.minimum(KEPT_FOR_A_USER * users, most).cumsum())
    kept = Sparse(starts, np.zeros(starts[-1], np.int32), np.zeros(starts[-1], np.float32))
    run.each(
        lambda rows: count_together(sources, by_user, rows.start, rows.stop, factors, slots, gram, kept),
        chunks(sources),
    )
    used = kept.values > 0
    rows = row_numbers(kept)[used]
    return group(rows, kept.columns[used], kept.values[used] / (users + DOUBT)[rows], len(users))


def _sampled(picks: PickMatrix, run: Run) -> Sparse:
    if picks.user_counts.max(initial=0) <= LONGEST_HISTORY:
        return picks.by_user
    users = row_numbers(picks.by_user)
    kept = run.rng().random(len(picks), np.float32) < (LONGEST_HISTORY / picks.user_counts.clip(1))[users]
    return group(users[kept], picks.by_user.columns[kept], picks.by_user.values[kept], picks.shape[0])
