"""Finding the linear image of a scorer, by asking it about a few users and a few items."""

from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.sparse import hstack

from penchant.domain.arrays import Doubles, Floats, Indices
from penchant.domain.dataset import Dataset
from penchant.domain.events import Events
from penchant.scoring.scorer import Scorer
from penchant.scoring.selection import LANES
from penchant.scoring.tastes import BASE, BIAS, FACTORS, Tastes, activity
from penchant_trainer.recommending.picks import PickMatrix
from penchant_trainer.recommending.regression import effects
from penchant_trainer.recommending.samples import of_some_users
from penchant_trainer.run import Run
from penchant_trainer.sets import attribute_sets, unit_rows

PROBES, PROBED_RANK = 96, 48
ROWS_AT_ONCE = 4096
NOISE = 1e-3  # in units: less variation than this is rounding
USER_RIDGE, ITEM_RIDGE = 6.0, 1.0
DOUBT = 5  # ratings, with which a user or an item counts half

# Prior variances, in units: of the factors, whose trained values have variance 1, and of the bias. The first are usual.
FACTOR_VARIANCES, BIAS_VARIANCES = (1.2, 0.3, 0.6, 2.4, 4.8), (0.05, 0.01, 0.15, 0.4)
TRIAL_RATINGS, TRIAL_USERS = 10, 2000
FEWEST_TRIAL_RATINGS, MOST_HELD_OUT = 300, 300_000


class Image(NamedTuple):
    tastes: Tastes
    users: Floats  # with a last row for the unknown user
    items: Floats


def fit_image(data: Dataset, scorer: Scorer, unit: float, precisions: Doubles, run: Run) -> Image:
    """Return the image of the users and items of training. It serves no others until it is `with_effects`."""
    users, items = (np.zeros((count + 1, LANES), np.float32) for count in data.shape)
    base = scorer.predict(np.full(len(items), -1, np.int32), _with_unknown(data.shape[1]))
    users[:, BASE], items[:, BIAS], items[:, BASE] = 1, 1, (base - data.scale.liked) / unit
    if len(data.ratings):
        p, q = _factors(scorer, base, unit, *_rating_counts(data), run)
        users[:-1, : p.shape[1]], items[:, : q.shape[1]] = p, q
    none = np.zeros((0, LANES), np.float32)
    return Image(Tastes(unit, precisions, np.zeros(LANES, np.float32), none, none, none, items[-1]), users, items[:-1])


def with_effects(image: Image, data: Dataset, picks: PickMatrix) -> Image:
    """Add what picks and attributes say of a taste, which is where a changed user or an added item starts."""
    user_weights, item_weights = ((counts / (counts + DOUBT)).astype(np.float32) for counts in _rating_counts(data))
    sets, active = unit_rows(picks.as_csr()), activity(picks.user_counts).astype(np.float32)
    if len(data.user_features):
        sets = hstack([sets, attribute_sets(data.user_features)], format="csr")
    by_activity, by_user = np.zeros(LANES, np.float32), np.zeros((sets.shape[1], LANES), np.float32)
    factors = image.users[:-1, :FACTORS]
    by_activity[:FACTORS] = (user_weights * active) @ factors / (user_weights @ active**2 + 1)
    by_user[:, :FACTORS] = effects(sets, factors - np.outer(active, by_activity[:FACTORS]), user_weights, USER_RIDGE)
    gaps = image.items - image.tastes.unknown_item
    tastes = replace(
        image.tastes,
        by_activity=by_activity,
        by_pick=by_user[: data.shape[1]],
        by_user_feature=by_user[data.shape[1] :],
        by_item_feature=effects(attribute_sets(data.item_features), gaps, item_weights, ITEM_RIDGE),
    )
    return image._replace(tastes=tastes)


def precisions_of(factor_variance: float = FACTOR_VARIANCES[0], bias_variance: float = BIAS_VARIANCES[0]) -> Doubles:
    return np.append(np.full(FACTORS, 1 / factor_variance), 1 / bias_variance)


def tune_precisions(image: Image, test: Events, liked: float, run: Run) -> Doubles:
    """Take each user's held-out ratings for those of a new user, and predict each of them from the others."""
    test = of_some_users(test, MOST_HELD_OUT, run, among=test.items >= 0)
    test = test.take(run.rng().permutation(len(test)))
    test = test.take(np.argsort(test.users, kind="stable"))
    _, firsts, counts = np.unique(test.users, return_index=True, return_counts=True)
    chosen = run.rng().permutation(np.flatnonzero(counts > 1))[:TRIAL_USERS]
    present = np.arange(TRIAL_RATINGS) < counts[chosen, None]
    if present.sum() < FEWEST_TRIAL_RATINGS:
        return precisions_of()
    rows = (firsts[chosen, None] + np.arange(TRIAL_RATINGS)) * present
    rated = image.items[test.items[rows]] * present[..., None]
    surprises = ((test.values[rows] - liked) / image.tastes.unit - rated[..., BASE]) * present
    by_factors, by_bias = (lanes @ lanes.transpose(0, 2, 1) for lanes in (rated[..., :FACTORS], rated[..., BIAS:BASE]))

    def left_out_error(variances: tuple[float, float]) -> float:
        inverse = np.linalg.inv(np.eye(TRIAL_RATINGS) + variances[0] * by_factors + variances[1] * by_bias)
        return float(np.square(np.einsum("ujk,uk->uj", inverse, surprises) / inverse.diagonal(0, 1, 2)).sum())

    return precisions_of(*min(product(FACTOR_VARIANCES, BIAS_VARIANCES), key=left_out_error))


def _factors(
    scorer: Scorer, base: Doubles, unit: float, user_counts: np.ndarray, item_counts: np.ndarray, run: Run
) -> tuple[Floats, Floats]:
    """Return p and q, where p_u . q_i is about (scorer(u, i) - base_i) / unit, and p has variance 1.

    A matrix of low rank is C W^+ R, for a few of its columns C and rows R that meet in W.
    """

    def cells(users: Indices, items: Indices) -> Floats:
        ratings = scorer.predict(users.repeat(len(items)), np.tile(items, len(users))).reshape(len(users), -1)
        return ((ratings - base[items]) / unit).astype(np.float32)

    def pieces(numbers: Indices) -> list[Indices]:
        return np.array_split(numbers, len(numbers) // ROWS_AT_ONCE + 1)

    rng = run.rng()
    some_users, some_items = (
        rng.choice(len(counts), min(PROBES, int((counts > 0).sum())), False, counts / counts.sum()).astype(np.int32)
        for counts in (user_counts, item_counts)
    )
    left, spectrum, right = np.linalg.svd(cells(some_users, some_items), full_matrices=False)
    rank = min(np.count_nonzero(spectrum > NOISE * max(spectrum[0], PROBES)), PROBED_RANK)
    to_p, to_q = right[:rank].T / spectrum[:rank], left[:, :rank]
    every_user, every_item = np.arange(len(user_counts), dtype=np.int32), _with_unknown(len(item_counts))
    p = np.concatenate(run.each(lambda users: cells(users, some_items) @ to_p, pieces(every_user)))
    q = np.concatenate(run.each(lambda items: cells(some_users, items).T @ to_q, pieces(every_item)))

    # Keep the directions that matter most to the ratings that people give.
    user_roots, item_roots = (
        np.sqrt(counts / counts.sum()).astype(np.float32)[:, None]
        for counts in (user_counts, np.append(item_counts, 0))
    )
    variances, axes = np.linalg.eigh(_moments(p * user_roots))
    root = axes * np.sqrt(variances.clip(1e-12))
    axes = np.linalg.eigh(root.T @ _moments(q * item_roots) @ root)[1][:, -FACTORS:]
    return p @ (np.linalg.inv(root).T @ axes).astype(np.float32), q @ (root @ axes).astype(np.float32)


def _rating_counts(data: Dataset) -> tuple[np.ndarray, np.ndarray]:
    users, items = data.shape
    return np.bincount(data.ratings.users, minlength=users), np.bincount(data.ratings.items, minlength=items)


def _moments(rows: Floats) -> Doubles:
    return (rows.T @ rows).astype(float)


def _with_unknown(count: int) -> Indices:
    return np.append(np.arange(count, dtype=np.int32), np.int32(-1))
