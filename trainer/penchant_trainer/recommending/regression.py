"""The effect of each member of a set, such as an attribute, on the vectors of those who have it."""

import numpy as np
from scipy.sparse import csr_array

from penchant.domain.arrays import Floats, Sparse
from penchant.linalg.vectors import aligned_zeros
from penchant_trainer.kernels.regression import add_normal_product

STEPS = 8


def effects(sets: csr_array, targets: Floats, weights: np.ndarray, ridge: float) -> Floats:
    """Return the Y that minimises ridge * |Y|^2 + the sum over rows of weight * |target - sets @ Y|^2.

    Every column takes its own preconditioned conjugate-gradient steps, in one pass over the sets.
    """
    count, width = sets.shape[1], targets.shape[1]
    if sets.nnz == 0:
        return np.zeros((count, width), np.float32)
    weight = weights.astype(np.float32)
    columns = np.require(sets.indices, np.int32, "W")  # read-only ones would compile the kernel a second time
    rows = Sparse(sets.indptr.astype(np.int64), columns, sets.data)
    squares = csr_array((np.square(sets.data), sets.indices, sets.indptr), sets.shape).T @ weight
    preconditioner = 1 / (squares[:, None] + np.float32(ridge))
    solution, residual, direction, scratch = (aligned_zeros(count, width) for _ in range(4))
    residual[:, :width], norm = sets.T @ (weight[:, None] * targets), np.float32(1)
    for _ in range(STEPS):  # in place, as a million members make each of these a large array
        scaled = np.multiply(residual, preconditioner, out=scratch)
        before, norm = norm, np.einsum("ik,ik->k", residual, scaled) + np.float32(1e-30)
        direction *= norm / before
        direction += scaled
        product = np.multiply(direction, np.float32(ridge), out=scratch)
        add_normal_product(rows, weight, direction, product)
        length = norm / (np.einsum("ik,ik->k", direction, product) + np.float32(1e-30))
        residual -= np.multiply(product, length, out=scratch)
        solution += np.multiply(direction, length, out=scratch)
    return solution[:, :width]
