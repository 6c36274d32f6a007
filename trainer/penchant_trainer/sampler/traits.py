"""Dense features of users and items that come from who touched what, and from no rating's value."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from penchant.domain.arrays import Doubles, Floats, Offsets
from penchant.linalg.sparse import multiply_rows
from penchant.linalg.vectors import aligned_zeros
from penchant_trainer.blocks import ALL_ONES, Block, Blocks
from penchant_trainer.models.half_sweep import padded

DIMENSIONS = 48
DEGREE_DAMPING = 10  # keeps islands of a few ratings from taking the leading singular vectors


class Traits(NamedTuple):
    """They share one precision, so their scales set how much each may matter."""

    own: Floats  # a row for each row of the ratings
    given: Floats  # a row for each column: about what it adds to a row that has nothing else


class Places(NamedTuple):
    own: Floats
    columns: Floats  # `own` is made of sums of these


def embed(
    by_user: Sequence[Blocks], by_item: Sequence[Blocks], steps: int, rng: np.random.Generator
) -> tuple[Places, Places]:
    """Place users and items by the leading singular vectors of the degree-normalised graph, by power iteration.

    The graph is the sum of these layers.
    """
    user_norms, item_norms = (
        (np.sum([layer.counts for layer in side], axis=0)[:, None] + DEGREE_DAMPING).astype(np.float32) ** -0.5
        for side in (by_user, by_item)
    )
    items = rng.standard_normal((len(item_norms), DIMENSIONS), np.float32)
    for _ in range(steps):
        energy, axes = np.linalg.eigh((items.T @ items).astype(np.float64))
        item_axes = items @ (axes / np.sqrt(energy.clip(1e-6 * energy[-1]))).astype(np.float32)
        users = user_norms * sum(sum_over(layer, item_norms * item_axes) for layer in by_user)
        items = item_norms * sum(sum_over(layer, user_norms * users) for layer in by_item)
    return Places(users, item_axes), Places(items, users)


def describe(ratings: Blocks, transposed: Blocks, places: Places) -> Traits:
    """Return a constant, the row's activity and its square, how active its columns are, and its direction."""
    counts, column_counts = ratings.counts, transposed.counts
    activity = np.log(counts.clip(1))
    activity -= np.average(activity, weights=np.sqrt(counts))
    activity /= np.sqrt(np.average(activity**2, weights=np.sqrt(counts)) + 1e-2)
    reach = np.log(column_counts.clip(1))
    reach -= np.average(reach, weights=column_counts)
    company = sum_over(ratings, reach[:, None])[:, 0] / counts.clip(1)
    own = np.array([np.full(len(counts), 3), 0.4 * activity, 0.2 * (activity**2 - 1), 0.4 * company], np.float32).T
    own[counts == 0] = np.average(own, axis=0, weights=like_newcomers(counts))
    directions, column_directions = map(_directions, places)
    placed = directions.any(axis=1)
    middle = directions[placed].mean(axis=0)
    directions[~placed] = middle
    given = np.hstack([np.outer(reach, [0, 0, 0, 0.4]).astype(np.float32), (column_directions - middle) / 2])
    return Traits(np.hstack([own, directions - middle]), given * (column_counts[:, None] > 0))


def like_newcomers(counts: Offsets) -> Doubles:
    """Weigh the rated rows by how well each stands for a row with no ratings yet.

    The quietest do best. But where few rows are quiet, what the model says of those alone is an extrapolation.
    """
    return np.asarray((counts > 0) / counts.clip(1))


def sum_over(blocks: Blocks, by_column: Floats | Doubles) -> Floats:
    """Return, for each row, the sum of the rows of `by_column` that it has entries in."""
    width = by_column.shape[1]
    sums = aligned_zeros(len(blocks.counts), width)
    blocks.each(partial(_sum_block, padded(by_column, width)), reads={}, writes={"sums": sums})
    return sums[:, :width]


def _sum_block(by_column: Floats, block: Block, sums: Floats) -> None:
    multiply_rows(block.entries._replace(values=ALL_ONES), by_column, sums, 0, len(sums))


def _directions(rows: Floats) -> Floats:
    directions: Floats = rows / (np.linalg.norm(rows, axis=1, keepdims=True) + np.float32(1e-12))
    return directions
