"""Ways to set ratings aside from training."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from penchant.domain.arrays import Mask
from penchant.domain.dataset import Dataset
from penchant.domain.errors import InputError
from penchant.domain.events import Events

SplitKind = Literal["random", "time"]
Fold = tuple[Dataset, Events]  # what to learn from, and what to predict
HELD_OUT_ONE_IN = 10
ROWS_AT_ONCE = 1 << 16


def held_out_rows(data: Dataset, events: Events) -> Mask:
    """Mark a tenth of the pairs by a hash of their ids, so that every version holds out the same ones."""
    of_users, of_items = data.user_ids.hashes().astype(np.uint64) << 32, data.item_ids.hashes()
    held_out = np.empty(len(events), bool)
    for start in range(0, len(events), ROWS_AT_ONCE):
        rows = slice(start, start + ROWS_AT_ONCE)
        bits = of_users[events.users[rows]] | of_items[events.items[rows]]
        for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):  # CRCs of similar ids are related until mixed
            bits ^= bits >> 31
            bits *= np.uint64(multiplier)
        held_out[rows] = (bits >> 32) % HELD_OUT_ONE_IN == 0
    return held_out


def hold_out(data: Dataset) -> Fold:
    """Return the data less its held-out ratings, and those ratings. A few ratings may give none."""
    held_out = held_out_rows(data, data.ratings)
    if held_out.all():
        held_out[:] = False
    return data.with_ratings(data.ratings.take(~held_out)), data.ratings.take(held_out)


class Folds(Sequence[Fold]):
    """The folds of a cross-validation. Each is made when it is asked for, so only those in use take memory.

    By time, the later half of the ratings is cut into `count` periods, and each is predicted from all before it.
    """

    def __init__(self, data: Dataset, count: int, kind: SplitKind, seed: int) -> None:
        ratings = data.ratings
        if count < 2 and kind == "random":
            raise InputError("cross-validation needs at least 2 folds")
        if len(ratings) < count * (1 if kind == "random" else 2):
            raise InputError(f"{len(ratings)} ratings are too few for {count} folds")
        self._data, self._count, self._kind = data, count, kind
        shuffled = np.random.default_rng(seed).permutation(len(ratings))
        self._tested_in = np.full(len(ratings), -1, np.min_scalar_type(-count))  # each rating's fold
        if kind == "random":
            np.remainder(shuffled, count, out=self._tested_in, casting="unsafe")
        elif ratings.times is None or np.isnan(ratings.times).any():
            raise InputError("a split by time needs a time on every rating")
        else:
            later = np.lexsort((shuffled, ratings.times))[len(ratings) // 2 :]
            for fold, period in enumerate(np.array_split(later, count)):
                self._tested_in[period] = fold

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, fold: int) -> Fold:  # type: ignore[override]
        data, fold = self._data, range(self._count)[fold]
        test = data.ratings.take(self._tested_in == fold)
        if self._kind == "random":
            return data.with_ratings(data.ratings.take(self._tested_in != fold)), test
        assert test.times is not None
        past = data.with_ratings(data.ratings.take(self._tested_in < fold))
        return past.without_interactions_from(float(test.times.min())), test
