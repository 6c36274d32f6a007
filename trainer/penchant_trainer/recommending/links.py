"""Links from the items that a user has to those that they may want, from the users that items share."""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.linalg import inv
from scipy.optimize import brentq

from penchant.domain.arrays import Floats, Frozen, Indices, Mask, Sparse
from penchant.domain.features import Features
from penchant.linalg.sparse import group, row_numbers
from penchant_trainer.blocks import chunks
from penchant_trainer.kernels.cooccurrence import Sample, Span, add_lower_gram, keep_strongest
from penchant_trainer.recommending.picks import PickMatrix, by_column
from penchant_trainer.run import Run

HEAD_SIZE = 2048  # its links take 4 MB, and a list reads 2 KB of them for each of the user's items
NEIGHBOURS, FAVOURITES = 32, 200  # the most that are kept for an item, and for a feature of users
KEPT_FOR_A_USER = 8  # so that rare items and features take little memory
LONGEST_HISTORY = 2000  # a user costs the square of their items, so longer ones are sampled
FREE_WORK, WORK_A_PICK = 1e9, 60  # pairs of picks that the neighbours may count; past both, users are sampled
TRIAL_PICKS = 50_000  # on which the work of a sample is estimated
PICKS_AT_ONCE = 1 << 19  # fit in a processor's cache
DOUBT = 10  # users who are taken to have picked an item, or to have a feature, and nothing else
POPULARITY_POWER = 0.15
DROPOUT = 0.5  # the part of each item's penalty that grows with its popularity


@dataclass(frozen=True, eq=False)
class Cooccurrence(Frozen):
    """G = X' W X, where X holds the strengths. W makes a user with n items weigh 1 / sqrt(n), and a pick 1 on average.

    neighbours[j, i] = G[j, i] / (users of j + DOUBT) / (users of i)^POPULARITY_POWER

    The head counts every user, as its inverse magnifies noise. On much data the neighbours make do with a sample.
    """

    members: Indices  # of the head
    slots: Indices
    gram: Floats  # G among the members
    neighbours: Sparse

    @classmethod
    def of(cls, picks: PickMatrix, run: Run) -> Self:
        counts, by_user = picks.item_counts, _shortened(picks, run)
        members = np.sort(np.argsort(-counts, kind="stable")[:HEAD_SIZE]).astype(np.int32)
        slots = np.full(len(counts), -1, np.int32)
        slots[members] = np.arange(len(members))
        weights = picks.user_counts.clip(1) ** -0.5
        weights *= max(len(picks), 1) / max(weights @ picks.user_counts, 1)
        weights, damping = weights.astype(np.float32), counts.clip(1) ** -POPULARITY_POWER
        gram, sample = _gram(by_user, weights, slots, run), _sample(by_user, weights, counts, run)
        neighbours = _strongest(by_column(by_user, len(counts)), by_user, sample, NEIGHBOURS, damping, True, run)
        return cls(members, slots, gram, neighbours)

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
    sources = by_column(features.rows, len(features))
    ones = np.ones(picks.shape[0], np.float32)
    everyone = Sample(ones, ones, np.zeros(len(features), np.float32))
    return _strongest(sources, picks.by_user, everyone, FAVOURITES, np.ones(picks.shape[1]), False, run)


def _gram(by_user: Sparse, weights: Floats, slots: Indices, run: Run) -> Floats:
    size = slots.max(initial=-1) + 1
    gram = np.zeros((size, size), np.float32)
    firsts = by_user.starts.searchsorted(np.arange(0, by_user.starts[-1], PICKS_AT_ONCE))
    for first, stop in pairwise([*firsts, len(weights)]):
        some = by_user.stretch(first, stop)
        places = slots[some.columns]
        own = _only(some._replace(columns=places), places >= 0)
        by_item = by_column(own, size)
        run.each(partial(add_lower_gram, by_item, own, weights[first:stop], gram), _spans(by_item))
    return gram + np.tril(gram, -1).T


def _strongest(
    sources: Sparse, by_user: Sparse, sample: Sample, most: int, damping: np.ndarray, square: bool, run: Run
) -> Sparse:
    users, factors = np.diff(sources.starts), damping.astype(np.float32)
    starts = np.append(0, np.minimum(KEPT_FOR_A_USER * users, most).cumsum())
    kept = Sparse(starts, np.zeros(starts[-1], np.int32), np.zeros(starts[-1], np.float32))
    run.each(partial(keep_strongest, sources, by_user, sample, factors, square, kept), _spans(sources))
    used = kept.values > 0
    rows = row_numbers(kept)[used]
    return group(rows, kept.columns[used], kept.values[used] / (users + DOUBT)[rows], len(users))


def _shortened(picks: PickMatrix, run: Run) -> Sparse:
    counts = picks.user_counts
    if counts.max(initial=0) <= LONGEST_HISTORY:
        return picks.by_user
    chances = (LONGEST_HISTORY / counts.clip(1)).astype(np.float32)
    return _only(picks.by_user, run.rng().random(len(picks), np.float32) < chances.repeat(counts))


def _spans(rows: Sparse) -> list[Span]:
    return [(each.start, each.stop) for each in chunks(rows)]


def _only(rows: Sparse, kept: Mask) -> Sparse:
    return Sparse(rows.starts - np.flatnonzero(~kept).searchsorted(rows.starts), rows.columns[kept], rows.values[kept])


def _sample(by_user: Sparse, weights: Floats, item_counts: Indices, run: Run) -> Sample:
    """Raise each item's bar in proportion to its users, until the work fits the budget.

    So a rare item keeps all its evidence, and the others keep about equally much.
    """
    lengths, rng = np.diff(by_user.starts), run.rng()
    work, level = np.square(lengths, dtype=float).sum(), 0.0
    share = max(FREE_WORK, WORK_A_PICK * lengths.sum()) / max(work, 1)
    if share < 1:
        entries = rng.integers(lengths.sum(), size=TRIAL_PICKS)
        users = by_user.starts.searchsorted(entries, "right") - 1
        limits = weights[users] / item_counts[by_user.columns[entries]]  # the level at which each starts to be sampled

        def excess(level: float) -> float:
            return float(np.average(np.minimum(limits / level, 1), weights=lengths[users])) - share

        level = brentq(excess, limits.min(), 2 * limits.max() / share)
    return Sample(weights, rng.random(len(weights), np.float32), (level * item_counts).astype(np.float32))
