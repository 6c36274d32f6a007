"""What the two neighbourhood models have in common."""

from typing import ClassVar

import numpy as np
from pydantic import Field

from penchant.domain.arrays import Offsets, Sparse
from penchant.domain.dataset import Dataset
from penchant.domain.errors import InputError
from penchant.linalg.sparse import row_numbers
from penchant.scoring.blend import BlendScorer
from penchant.scoring.neighbours import NeighbourScorer
from penchant.scoring.scorer import Scorer
from penchant_trainer.kernels.similarity import correlate, unpack
from penchant_trainer.models.als_bias import AlsBias
from penchant_trainer.models.half_sweep import both_ways
from penchant_trainer.models.model import Model
from penchant_trainer.run import Run

MAX_PRODUCTS = 50_000_000_000  # a few minutes of one core
MAX_SIMILARITIES = 100_000_000  # 800 MB
ROUNDS = 20  # steps of the progress bar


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

    def fit(self, data: Dataset, run: Run) -> Scorer:
        baseline = AlsBias(rank=0, iterations=5).fit(data, Run(threads=run.threads))
        return BlendScorer(0.0, (1.0, 1.0), (baseline, self.correction(baseline, data, run)))

    def correction(self, baseline: Scorer, data: Dataset, run: Run) -> NeighbourScorer:
        """Return what the neighbours add to any scorer that was fitted on this data."""
        ratings = data.ratings
        errors = ratings.values - baseline.predict(ratings.users, ratings.items, ratings.times)
        of_users, of_items = both_ways(ratings, errors, data.shape)
        rows, columns = (of_users, of_items) if self.by_user else (of_items, of_users)
        similar = self._most_similar(rows, columns, run)
        return NeighbourScorer(similar, columns, self.neighbours, self.damping, self.by_user)

    def _most_similar(self, rows: Sparse, columns: Sparse, run: Run) -> Sparse:
        row_count = len(rows.starts) - 1
        products = np.bincount(row_numbers(rows), np.diff(columns.starts)[rows.columns] - 1, row_count).astype(int)
        products[np.diff(rows.starts) < 2] = 0  # a correlation takes two ratings in common
        room = (products // 2).clip(max=min(self.candidates, row_count - 1))
        _check_size(int(products.sum()), int(room.sum()))
        starts, lengths = np.cumsum(room) - room, np.zeros_like(room)
        kept = np.zeros(room.sum(), np.int64)

        def search(job: Offsets) -> None:
            sums = np.zeros((row_count, 4), np.float32)
            others, keys = np.empty(row_count + 1, np.int32), np.empty(row_count, np.int64)
            for row in job.tolist():
                found = keys[: correlate(rows, columns, row, self.shrinkage, sums, others, keys)]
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
