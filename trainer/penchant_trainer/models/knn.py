"""What the two neighbourhood models have in common."""

from typing import ClassVar, NamedTuple

import numpy as np
from pydantic import Field

from penchant.domain.arrays import Indices, Offsets, Sparse
from penchant.domain.dataset import Dataset
from penchant.domain.errors import InputError
from penchant.scoring.blend import BlendScorer
from penchant.scoring.neighbours import NeighbourScorer
from penchant_trainer.kernels.similarity import correlate, unpack
from penchant_trainer.models.als_bias import BIASES_ALONE
from penchant_trainer.models.half_sweep import both_ways
from penchant_trainer.models.model import Model
from penchant_trainer.run import Run

MAX_PRODUCTS = 50_000_000_000  # a few minutes of one core
MAX_SIMILARITIES = 100_000_000  # 800 MB
ROUNDS = 20  # steps of the progress bar
SEARCH_COST = 16  # a binary search costs about as much as this many products


class _Plan(NamedTuple):
    """For each row, which is a user in `user-knn` and an item in `item-knn`."""

    room: Offsets  # the most similarities that it may keep
    longest: Offsets  # a column of it with more entries is searched, not read through


class Knn(Model):
    """A baseline of mean and biases, corrected by its errors on the nearest neighbours.

    Similarity is the correlation of those errors over the n ratings in common, shrunk where n is small:

        s = (n - 1) / (n - 1 + shrinkage) * sum of e e' / sqrt(sum of e^2 * sum of e'^2)
    """

    by_user: ClassVar[bool]

    neighbours: int = Field(40, ge=1, le=100_000)
    """The most neighbours that one prediction rests on."""
    candidates: int = Field(500, ge=1, le=100_000)
    """How many of the most similar are kept for each user or item, to choose the neighbours from."""
    shrinkage: float = Field(400.0, ge=0)
    """The number of ratings in common at which a similarity counts about half."""
    damping: float = Field(0.1, ge=0)
    """Added to the sum of the similarities, so that a few weak neighbours move the baseline little."""

    def fit(self, data: Dataset, run: Run) -> BlendScorer:
        ratings, (user_count, item_count) = data.ratings, data.shape
        sides = (ratings.users, ratings.items, user_count), (ratings.items, ratings.users, item_count)
        plan = _plan(*sides[0 if self.by_user else 1], self.candidates)
        baseline = BIASES_ALONE.fit(data, Run(threads=run.threads))
        errors = ratings.values - baseline.predict(ratings.users, ratings.items)
        of_users, of_items = both_ways(ratings, errors, data.shape)
        rows, columns = (of_users, of_items) if self.by_user else (of_items, of_users)
        similar = self._most_similar(rows, columns, plan, run)
        correction = NeighbourScorer(similar, columns, self.neighbours, self.damping, self.by_user)
        return BlendScorer(0.0, (1.0, 1.0), (baseline, correction))

    def _most_similar(self, rows: Sparse, columns: Sparse, plan: _Plan, run: Run) -> Sparse:
        (room, longest), row_count = plan, len(plan.room)
        starts, lengths = np.cumsum(room) - room, np.zeros_like(room)
        kept = np.zeros(room.sum(), np.int64)

        def search(job: Offsets) -> None:
            sums = np.zeros((row_count, 4), np.float32)
            others, keys = np.empty(row_count + 1, np.int32), np.empty(row_count, np.int64)
            for row in job.tolist():
                found = keys[: correlate(rows, columns, row, longest[row], self.shrinkage, sums, others, keys)]
                if len(found) > self.candidates:
                    found.partition(-self.candidates)
                    found = found[-self.candidates :]
                found.sort()
                kept[starts[row] : starts[row] + len(found)], lengths[row] = found[::-1], len(found)

        jobs = np.array_split(np.flatnonzero(room), ROUNDS * run.threads)
        for step in run.steps(ROUNDS):
            run.each(search, jobs[step::ROUNDS])
        kept = kept[kept > 0]
        return Sparse(np.append(0, np.cumsum(lengths)), *unpack(kept))


def _plan(rows: Indices, columns: Indices, row_count: int, candidates: int) -> _Plan:
    """Size up the work from where the ratings are, and refuse too much."""
    others, most = np.bincount(columns)[columns] - 1, np.zeros(row_count, np.int64)
    np.maximum.at(most, rows, others)
    # A correlation takes two ratings in common, so one at least is in the rest of the row's columns.
    rest = np.bincount(rows, others, row_count).astype(np.int64) - most
    room = np.minimum(rest, (rest + most) // 2).clip(max=min(candidates, row_count - 1))
    _check_size(int(np.sum(rest + np.minimum(most, SEARCH_COST * rest))), int(room.sum()))
    return _Plan(room, SEARCH_COST * rest + 1)


def _check_size(products: int, similarities: int) -> None:
    if products > MAX_PRODUCTS:
        raise InputError(
            f"too many ratings for a neighbourhood model: comparing them takes {products:,} products, and the limit"
            f" is {MAX_PRODUCTS:,}. Try the other of user-knn and item-knn, or a factor model such as gibbs"
        )
    if similarities > MAX_SIMILARITIES:
        raise InputError(
            f"a neighbourhood model would keep up to {similarities:,} similarities, and the limit is"
            f" {MAX_SIMILARITIES:,}. Lower `candidates`"
        )
