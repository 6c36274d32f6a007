"""The rated cells of the users-by-items matrix, which is never formed."""

import numpy as np

from penchant.domain.arrays import Floats, Sparse
from penchant.domain.dataset import Dataset
from penchant.linalg.sparse import group, multiply_rows
from penchant.linalg.vectors import aligned_zeros
from penchant_trainer.blocks import chunks
from penchant_trainer.kernels.products import add_sampled, add_transposed_product
from penchant_trainer.models.half_sweep import padded
from penchant_trainer.run import Run


class Cells:
    """`values` hold a number for each rating, in their order, and stand for the matrix S that is 0 elsewhere."""

    def __init__(self, data: Dataset, run: Run) -> None:
        self.shape, self._run = data.shape, run
        self._rows = group(data.ratings.users, data.ratings.items, data.ratings.values, data.shape[0])
        self._chunks = chunks(self._rows)

    def sample(self, left: Floats, right: Floats) -> Floats:
        """Return the values of left @ right.T."""
        return sample(self._rows, left, right, self._run)

    def times(self, values: Floats, right: Floats) -> Floats:
        """Return S @ right."""
        matrix, width = self._rows._replace(values=values), right.shape[1]
        right, out = padded(right, width), aligned_zeros(self.shape[0], width)
        self._run.each(lambda rows: multiply_rows(matrix, right, out, rows.start, rows.stop), self._chunks)
        return out[:, :width]

    def transposed_times(self, values: Floats, left: Floats) -> Floats:
        """Return S.T @ left."""
        width = left.shape[1]
        out = aligned_zeros(self.shape[1], width)
        add_transposed_product(self._rows._replace(values=values), padded(left, width), out)
        return out[:, :width]


def sample(cells: Sparse, left: Floats, right: Floats, run: Run) -> Floats:
    """Return left @ right.T in these cells."""
    matrix = cells._replace(values=np.zeros_like(cells.values))
    left, right = padded(left, left.shape[1]), padded(right, right.shape[1])
    run.each(lambda rows: add_sampled(matrix, left, right, rows.start, rows.stop), chunks(cells))
    return matrix.values
