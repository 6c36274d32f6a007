"""The sets that describe a user or an item, as matrices whose rows have length 1."""

import numpy as np
from scipy.sparse import csr_array

from penchant.domain.arrays import Sparse
from penchant.domain.dataset import Dataset
from penchant.domain.features import Features


def implicit_sets(data: Dataset) -> csr_array:
    """N(u): the items that each user rated or interacted with."""
    users = np.concatenate([data.ratings.users, data.interactions.users])
    items = np.concatenate([data.ratings.items, data.interactions.items])
    return unit_rows(csr_array((np.ones(len(users), np.float32), (users, items)), shape=data.shape))


def attribute_sets(features: Features) -> csr_array:
    """A(u) or A(i)."""
    starts, columns, values = features.rows
    return unit_rows(csr_array((values, columns, starts), shape=(len(starts) - 1, len(features))))


def unit_rows(sets: csr_array) -> csr_array:
    """Give each member of a set of n the weight 1 / sqrt(n)."""
    sizes = np.diff(sets.indptr)
    weights = np.repeat(sizes.clip(1).astype(np.float32) ** -0.5, sizes)
    return csr_array((weights, sets.indices, sets.indptr), shape=sets.shape)


def as_sparse(matrix: csr_array) -> Sparse:
    """Return the matrix in the form that kernels take."""
    return Sparse(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), matrix.data.astype(np.float32))
