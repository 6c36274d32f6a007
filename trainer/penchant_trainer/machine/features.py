"""The features that a rating can be given, in blocks: those of its user, its item and its contexts."""

from collections.abc import Collection, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, eye_array, vstack

from penchant.domain.arrays import Indices
from penchant.domain.dataset import Dataset
from penchant.scoring.machine import Context, LastItem, Period
from penchant_trainer.machine.sampler import Block
from penchant_trainer.sets import attribute_sets, implicit_sets

Feature = Literal["user", "item", "rated", "time", "last_item", "user_count", "item_count", "attributes"]
PERIODS = 32


def blocks_of(data: Dataset, chosen: Collection[Feature]) -> tuple[list[Block], list[Context]]:
    """Return the user's block, the item's, and one for each context. Features that the data lacks are left out.

    The user's and the item's have one more row, for the unknown.
    """
    ratings, (user_count, item_count) = data.ratings, data.shape
    of_users, of_items = [], []
    if "user" in chosen:
        of_users.append(_one_hot(user_count + 1))
    if "item" in chosen:
        of_items.append(_one_hot(item_count + 1))
    if "rated" in chosen:
        of_users.append(_with_unknown(implicit_sets(data)))
    if "user_count" in chosen:
        of_users.append(_counts(ratings.users, user_count + 1))
    if "item_count" in chosen:
        of_items.append(_counts(ratings.items, item_count + 1))
    if "attributes" in chosen:
        of_users.append(_with_unknown(attribute_sets(data.user_features)))
        of_items.append(_with_unknown(attribute_sets(data.item_features)))
    blocks = [_block(of_users, ratings.users, user_count + 1), _block(of_items, ratings.items, item_count + 1)]

    contexts: list[Context] = []
    if ratings.times is None or not (timed := ~np.isnan(ratings.times)).any():
        return blocks, contexts
    if "time" in chosen:
        contexts.append(Period(np.unique(np.quantile(ratings.times[timed], np.arange(1, PERIODS) / PERIODS))))
        periods = contexts[-1].rows(ratings.users, ratings.times)
        blocks.append(Block([_one_hot(PERIODS), _number(np.arange(PERIODS), periods)], periods))
    if "last_item" in chosen:
        contexts.append(LastItem.of(ratings.users[timed], ratings.items[timed], ratings.times[timed]))
        last = contexts[-1].rows(ratings.users, ratings.times)
        blocks.append(Block([_one_hot(item_count + 1)], last % (item_count + 1)))
    return blocks, contexts


def _block(groups: Sequence[csr_array], rows: Indices, size: int) -> Block:
    return Block([group for group in groups if group.nnz] or [csr_array(np.zeros((size, 1), np.float32))], rows)


def _one_hot(size: int) -> csr_array:
    return eye_array(size, dtype=np.float32, format="csr")


def _with_unknown(sets: csr_array) -> csr_array:
    return vstack([sets, csr_array((1, sets.shape[1]), dtype=sets.dtype)], format="csr")


def _counts(rows: Indices, size: int) -> csr_array:
    return _number(np.log1p(np.bincount(rows, minlength=size)), rows)


def _number(values: NDArray[Any], rows: Indices) -> csr_array:
    """Return one column: the values standardised over the ratings, and held to the range that those cover."""
    seen = values[rows]
    column = (values.clip(seen.min(), seen.max()) - seen.mean()) / max(float(seen.std()), 1e-3)
    return csr_array(column[:, None].astype(np.float32))
