"""Ratings and interactions in bulk, as columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from penchant.domain.arrays import Doubles, Indices, Offsets


@dataclass(frozen=True, eq=False)
class Events:
    """Who did what to which item, and when. `values` are ratings, or the weights of interactions."""

    users: Indices
    items: Indices
    values: Doubles
    times: Doubles | None = None  # None when no row has a time

    @classmethod
    def empty(cls) -> Self:
        return cls(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0))

    @classmethod
    def joined(cls, parts: "Sequence[Events]") -> Self:
        """Return these parts end to end. They must all have times."""
        columns = zip(*((each.users, each.items, each.values, each.times) for each in parts), strict=True)
        return cls(*map(np.concatenate, columns))

    def __len__(self) -> int:
        return len(self.users)

    def take(self, rows: NDArray[Any]) -> Self:
        """Return the rows that a mask or an index array selects."""
        times = None if self.times is None else self.times[rows]
        return type(self)(self.users[rows], self.items[rows], self.values[rows], times)

    def pair_keys(self) -> Offsets:
        """Return one number for each row that sorts by user, then item."""
        return self.users.astype(np.int64) << 32 | self.items

    def one_per_pair(self) -> Self:
        """Return the rating that stands for each pair, sorted by user, then item.

        A row replaces an earlier one of its pair, unless both have times and the earlier row's is later.
        """
        keys = self.pair_keys()
        if (keys[1:] > keys[:-1]).all():
            return self
        order = np.argsort(keys, kind="stable")
        keys = keys[order]
        last = np.append(keys[1:] != keys[:-1], True)
        if self.times is not None and not last.all():
            repeated = ~(last & np.roll(last, 1))
            rows = order[repeated]
            times = self.times[rows]
            resets = np.cumsum(np.isnan(times))  # a row with no time replaces all before it
            order[repeated] = rows[np.lexsort((np.nan_to_num(times, nan=-np.inf), resets, keys[repeated]))]
        return self.take(order[last])


@dataclass(frozen=True, eq=False)
class Table:
    """Events with the ids that their numbers stand for: what a file or the store holds."""

    user_ids: list[str]
    item_ids: list[str]
    events: Events

    @classmethod
    def empty(cls) -> Self:
        return cls([], [], Events.empty())

    def take(self, rows: NDArray[Any]) -> "Table":
        """Return these rows with their own ids alone."""
        return Table.of_used(self.user_ids, self.item_ids, self.events.take(rows))

    @classmethod
    def of_used(cls, user_ids: list[str], item_ids: list[str], events: Events) -> Self:
        """Return the events with only the ids that they use."""
        (user_ids, users), (item_ids, items) = _used(user_ids, events.users), _used(item_ids, events.items)
        return cls(user_ids, item_ids, replace(events, users=users, items=items))


def _used(ids: list[str], numbers: Indices) -> tuple[list[str], Indices]:
    used = np.zeros(len(ids), bool)
    used[numbers] = True
    return [ids[number] for number in np.flatnonzero(used).tolist()], (np.cumsum(used, dtype=np.int32) - 1)[numbers]
