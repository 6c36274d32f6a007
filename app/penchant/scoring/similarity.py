"""Which items are alike."""

import numpy as np

from penchant.domain.arrays import Floats, Indices
from penchant.scoring.ranker import Ranker
from penchant.scoring.tables import Shelf, Shelves

BY_VECTOR, BY_LINK, BY_FEATURES = 0.45, 0.35, 0.2
DOUBT = 30  # users, with far fewer of whom the direction of an item says little
POPULARITY_POWER = 0.3  # links favour popular items, which are no more alike for that


def similarities(ranker: Ranker, shelves: Shelves, item: int) -> Floats | None:
    """Return how like this item each item is, up to 1, or None if nothing is known of it.

    That is a weighted mean of the cosine of their vectors, their link, and the cosine of their features.
    """
    trained, added = shelves.trained, shelves.added
    shelf, row = (trained, item) if item < len(trained) else (added, item - len(trained))
    features = shelf.features.row(row)[0]
    if shelf.counts[row] == 0 and len(features) == 0:
        return None
    direction = shelf.vectors[row] * _trust(shelf.counts[row : row + 1], shelf.lengths[row : row + 1])
    scores = np.concatenate(
        [
            BY_VECTOR * np.einsum("ik,k->i", each.vectors, direction) * _trust(each.counts, each.lengths)
            + BY_FEATURES * _shared(each, features)
            for each in (trained, added)
        ]
    )
    links, source, weight = np.zeros(len(trained), np.float32), np.array([item], np.int32), np.ones(1, np.float32)
    source.flags.writeable = weight.flags.writeable = False  # as a user's are, so the kernels compile once
    ranker.add_links(source, weight, links)
    linked = np.flatnonzero(links > 0)
    if len(linked):
        strengths = links[linked] * trained.counts[linked].clip(1) ** -POPULARITY_POWER
        scores[linked] += BY_LINK * strengths / strengths.max()
    return scores


def _trust(counts: Indices, lengths: Floats) -> Floats:
    users = counts.astype(np.float32)
    return np.asarray(np.sqrt((users + 1) / (users + DOUBT)) / (lengths + np.float32(1e-12)))


def _shared(shelf: Shelf, features: Indices) -> Floats:
    starts, columns, _ = shelf.features
    cosines = np.zeros(len(shelf), np.float32)
    owners = np.searchsorted(starts, np.flatnonzero(np.isin(columns, features)), side="right") - 1
    np.add.at(cosines, owners, ((starts[owners + 1] - starts[owners]) * len(features)).astype(np.float32) ** -0.5)
    return cosines
