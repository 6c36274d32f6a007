"""Dense features of users and items that come from who touched what, and from no rating's value."""

from typing import NamedTuple

import numpy as np

from penchant.domain.arrays import Doubles, Floats, Offsets, Sparse
from penchant.linalg.sparse import multiply_rows, row_numbers
from penchant.linalg.vectors import aligned_zeros
from penchant_trainer.models.half_sweep import chunks
from penchant_trainer.run import Run

DIMENSIONS = 48
DEGREE_DAMPING = 10  # keeps islands of a few ratings from taking the leading singular vectors


class Traits(NamedTuple):
    """They share one precision, so their scales set how much each may matter."""

    own: Floats  # a row for each row of the ratings
    given: Floats  # a row for each column: about what it adds to a row that has nothing else


class Places(NamedTuple):
    own: Floats
    columns: Floats  # `own` is made of sums of these


def embed(by_user: Sparse, by_item: Sparse, steps: int, rng: np.random.Generator, run: Run) -> tuple[Places, Places]:
    """Place users and items by the leading singular vectors of the degree-normalised graph, by power iteration."""
    norms = [(np.diff(side.starts) + DEGREE_DAMPING).astype(np.float32) ** -0.5 for side in (by_user, by_item)]
    to_users, to_items = (
        side._replace(values=np.repeat(own, np.diff(side.starts)) * other.take(side.columns))
        for side, (own, other) in ((by_user, norms), (by_item, norms[::-1]))
    )
    users, items = (aligned_zeros(len(side), DIMENSIONS) for side in norms)
    item_axes = aligned_zeros(*items.shape)
    rng.standard_normal(out=items, dtype=np.float32)
    for _ in range(steps):
        energy, axes = np.linalg.eigh((items.T @ items).astype(np.float64))
        np.matmul(items, (axes / np.sqrt(energy.clip(1e-6 * energy[-1]))).astype(np.float32), out=item_axes)
        _multiply(to_users, item_axes, users, run)
        _multiply(to_items, users, items, run)
    return Places(users, item_axes), Places(items, users)


def describe(ratings: Sparse, transposed: Sparse, places: Places) -> Traits:
    """Return a constant, the row's activity and its square, how active its columns are, and its direction."""
    counts, column_counts = np.diff(ratings.starts), np.diff(transposed.starts)
    activity = np.log(counts.clip(1))
    activity -= np.average(activity, weights=np.sqrt(counts))
    activity /= np.sqrt(np.average(activity**2, weights=np.sqrt(counts)) + 1e-2)
    reach = np.log(column_counts.clip(1))
    reach -= np.average(reach, weights=column_counts)
    company = np.bincount(row_numbers(ratings), reach.take(ratings.columns), len(counts)) / counts.clip(1)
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


def _multiply(sparse: Sparse, dense: Floats, out: Floats, run: Run) -> None:
    run.each(lambda rows: multiply_rows(sparse, dense, out, rows.start, rows.stop), chunks(sparse))


def _directions(rows: Floats) -> Floats:
    directions: Floats = rows / (np.linalg.norm(rows, axis=1, keepdims=True) + np.float32(1e-12))
    return directions
