"""Ways to set ratings aside from training."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from penchant.domain.arrays import Mask
from penchant.domain.dataset import Dataset
from penchant.domain.errors import InputError
from penchant.domain.events import Events

SplitKind = Literal["random", "time"]
HELD_OUT_ONE_IN = 10


def held_out_rows(data: Dataset, events: Events) -> Mask:
    """Mark a tenth of the pairs by a hash of their ids, so that every version holds out the same ones."""
    bits = data.user_ids.hashes()[events.users].astype(np.uint64) << 32 | data.item_ids.hashes()[events.items]
    for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):  # CRCs of similar ids are related until mixed
        bits ^= bits >> 31
        bits *= np.uint64(multiplier)
    return np.asarray((bits >> 32) % HELD_OUT_ONE_IN == 0)


def hold_out(data: Dataset) -> tuple[Dataset, Events]:
    """Return the data less its held-out ratings, and those ratings. A few ratings may give none."""
    held_out = held_out_rows(data, data.ratings)
    if held_out.all():
        held_out[:] = False
    return data.with_ratings(data.ratings.take(~held_out)), data.ratings.take(held_out)


def folds(data: Dataset, count: int, kind: SplitKind, seed: int) -> Iterator[tuple[Dataset, Events]]:
    """Yield the training data and the test ratings of each fold.

    By time, the later half of the ratings is cut into `count` periods, and each is predicted from all before it.
    """
    ratings = data.ratings
    if count < 2 and kind == "random":
        raise InputError("cross-validation needs at least 2 folds")
    if len(ratings) < count * (1 if kind == "random" else 2):
        raise InputError(f"{len(ratings)} ratings are too few for {count} folds")
    shuffled = np.random.default_rng(seed).permutation(len(ratings))
    if kind == "random":
        for fold in range(count):
            test = shuffled % count == fold
            yield data.with_ratings(ratings.take(~test)), ratings.take(test)
        return
    if ratings.times is None or np.isnan(ratings.times).any():
        raise InputError("a split by time needs a time on every rating")
    in_order = np.lexsort((shuffled, ratings.times))
    start = len(ratings) // 2
    for period in np.array_split(in_order[start:], count):
        past = data.with_ratings(ratings.take(np.sort(in_order[:start])))
        yield past.without_interactions_from(float(ratings.times[period[0]])), ratings.take(period)
        start += len(period)
