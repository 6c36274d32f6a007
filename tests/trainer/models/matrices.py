"""Small dense matrices of ratings, to state a model's formula on."""

import numpy as np

from tests.datasets import dataset


def planted_matrix(shape, link=lambda scores: 3 + 0.4 * scores, noise=0.05):
    """Return true ratings whose scores have rank 2, the same with noise and held to 1 to 5, and which are seen."""
    rng = np.random.default_rng(0)
    truth = link(rng.standard_normal((shape[0], 2)) @ rng.standard_normal((2, shape[1])))
    return truth, (truth + rng.normal(0, noise, shape)).clip(1, 5), rng.random(shape) < 0.7


def observed(ratings, seen):
    return dataset([(f"{u:04}", f"{i:04}", ratings[u, i]) for u, i in np.argwhere(seen)])


def completed(scorer, shape):
    return scorer.predict(*np.indices(shape, np.int32).reshape(2, -1)).reshape(shape)
