"""What is known of each user and item: its ratings, and the features that its prior mean is made of."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from penchant.domain.arrays import Floats, Indices, Sparse
from penchant.domain.dataset import Dataset
from penchant.domain.events import Events
from penchant.domain.features import Features
from penchant.linalg.sparse import group, row_numbers
from penchant_trainer.blocks import Blocks, hold
from penchant_trainer.models.half_sweep import both_ways
from penchant_trainer.run import Run
from penchant_trainer.sampler.traits import Places, Traits, describe, embed


class Evidence(NamedTuple):
    """One side's. Its last row is the unknown user or item, which has nothing."""

    ratings: Blocks
    transposed: Blocks  # for each column of `ratings`, the rows that have it
    described: Sparse  # the same for each attribute value, then each column of the interactions, with the amounts
    groups: Indices  # the attribute of each of those; the interactions count as one more
    traits: Traits


def gather(data: Dataset, values: Floats, power_steps: int, rng: np.random.Generator, run: Run) -> list[Evidence]:
    """Return the users' and the items' evidence, with these values for the ratings."""
    shape = data.shape[0] + 1, data.shape[1] + 1
    touched = replace(data.interactions, times=None).one_per_pair()
    unrated = _unrated(touched, data.ratings)
    layers = [both_ways(data.ratings, values, shape), *([both_ways(unrated, unrated.values, shape)] if unrated else [])]
    to_users, to_items = ([hold(layer, run) for layer in side] for side in zip(*layers, strict=True))
    user_places, item_places = embed(to_users, to_items, power_steps, rng)
    by_user, by_item = to_users[0], to_items[0]

    def side(ratings: Blocks, transposed: Blocks, places: Places, features: Features, *pairs: Indices) -> Evidence:
        return Evidence(ratings, transposed, *_described(features, *pairs), describe(ratings, transposed, places))

    return [
        side(by_user, by_item, user_places, data.user_features, touched.users, touched.items),
        side(by_item, by_user, item_places, data.item_features, touched.items, touched.users),
    ]


def _unrated(touched: Events, ratings: Events) -> Events:
    if len(touched) == 0:
        return touched
    rated, keys = ratings.pair_keys(), touched.pair_keys()
    return touched.take(rated.take(rated.searchsorted(keys), mode="clip") != keys)


def _described(features: Features, rows: Indices, touched: Indices) -> tuple[Sparse, Indices]:
    """Return `described` and `groups`, with the members of each group side by side."""
    attributes, kinds = np.unique([re.split("[:#]", name)[0] for name in features.names], return_inverse=True)
    numbers = kinds.argsort(kind="stable").argsort().astype(np.int32)
    groups = np.append(np.sort(kinds), np.full(touched.max(initial=-1) + 1, len(attributes))).astype(np.int32)
    rows = np.append(row_numbers(features.rows), rows)
    columns = np.append(numbers[features.rows.columns], touched + len(features))
    _, sets, sizes = np.unique(rows * np.int64(len(groups)) + groups[columns], return_inverse=True, return_counts=True)
    return group(columns, rows, sizes[sets] ** -0.5, len(groups)), groups
