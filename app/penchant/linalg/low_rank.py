"""Sums of matrices, each the product left @ right.T, kept in a fixed number of columns."""

import numpy as np

from penchant.domain.arrays import Floats


def truncate(left: Floats, right: Floats, rank: int) -> tuple[Floats, Floats]:
    """Return the factors of the matrix of this rank that is nearest to left @ right.T.

    It is the SVD, found from the two small Gram matrices. The new left factor has orthonormal columns.
    """
    if left.shape[1] <= rank:
        return left, right
    left_gram = (left.T @ left).astype(np.float64)
    spectrum, axes = np.linalg.eigh((right.T @ right).astype(np.float64))
    root = axes * np.sqrt(spectrum.clip(0))
    energy, axes = np.linalg.eigh(root.T @ left_gram @ root)
    mix = root @ axes[:, -rank:] / np.sqrt(energy[-rank:].clip(1e-6 * energy[-1] + 1e-300))
    return left @ mix.astype(np.float32), right @ (left_gram @ mix).astype(np.float32)


class LowRankSum:
    """A running sum whose memory does not grow with its terms: when its columns fill, it is truncated."""

    def __init__(self, shape: tuple[int, int], rank: int, columns: int) -> None:
        self._left, self._right = (np.empty((size, columns), np.float32) for size in shape)
        self._rank, self._used = rank, 0

    def add(self, left: Floats, right: Floats) -> None:
        if self._used + left.shape[1] > self._left.shape[1]:
            kept = self.factors()
            self._used = 0
            self.add(*kept)
        start, self._used = self._used, self._used + left.shape[1]
        self._left[:, start : self._used], self._right[:, start : self._used] = left, right

    def factors(self) -> tuple[Floats, Floats]:
        return truncate(self._left[:, : self._used], self._right[:, : self._used], self._rank)
