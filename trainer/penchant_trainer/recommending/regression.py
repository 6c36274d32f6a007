"""The effect of each member of a set, such as an attribute, on the vectors of those who have it."""

import numpy as np
from scipy.sparse import csr_array

from penchant.domain.arrays import Floats

STEPS = 8


def effects(sets: csr_array, targets: Floats, weights: np.ndarray, ridge: float) -> Floats:
    """Return the Y that minimises ridge * |Y|^2 + the sum over rows of weight * |target - sets @ Y|^2.

    Every column takes its own preconditioned conjugate-gradient steps, in one pass over the sets.
    """
    if sets.nnz == 0:
        return np.zeros((sets.shape[1], targets.shape[1]), np.float32)
    weight = weights.astype(np.float32)[:, None]
    diagonal = sets.power(2).T @ weight + np.float32(ridge)
    residual = sets.T @ (weight * targets)
    solution, direction, norm = np.zeros_like(residual), np.zeros_like(residual), np.float32(1)
    for _ in range(STEPS):
        scaled = residual / diagonal
        before, norm = norm, np.einsum("ik,ik->k", residual, scaled) + np.float32(1e-30)
        direction = scaled + norm / before * direction
        product = sets.T @ (weight * (sets @ direction)) + np.float32(ridge) * direction
        length = norm / (np.einsum("ik,ik->k", direction, product) + np.float32(1e-30))
        solution += length * direction
        residual -= length * product
    return np.asarray(solution, np.float32)
