"""Ratings and interactions in bulk, as columns."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from penchant.domain.arrays import Doubles, Indices, Offsets

BLOCK = 100_000  # rows that are sorted at once, within the processor's cache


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
        return cls.gathered(parts, sum(map(len, parts)))

    @classmethod
    def gathered(cls, parts: "Iterable[Events]", at_most: int) -> Self:
        """Put parts end to end as they come, so that they are never held twice."""
        users, items, values, times = np.empty(at_most, np.int32), np.empty(at_most, np.int32), np.empty(at_most), None
        end = 0
        for part in parts:
            span = slice(end, end := end + len(part))
            users[span], items[span], values[span] = part.users, part.items, part.values
            if times is None and part.times is not None:
                times = np.empty(at_most)
                times[: span.start] = np.nan
            if times is not None:
                times[span] = np.nan if part.times is None else part.times
        return cls(users, items, values, times).take(slice(end))

    def __len__(self) -> int:
        return len(self.users)

    def take(self, rows: NDArray[Any] | slice) -> Self:
        """Return the rows that a mask, an index array or a slice selects."""
        times = None if self.times is None else self.times[rows]
        return type(self)(self.users[rows], self.items[rows], self.values[rows], times)

    def pair_keys(self) -> Offsets:
        """Return one number for each row that sorts by user, then item."""
        return self.users.astype(np.int64) << 32 | self.items

    def user_starts(self, user_count: int) -> Offsets:
        """Return where each user's rows start, and the last one's end. The rows must be in order of user."""
        return self.users.searchsorted(np.arange(user_count + 1, dtype=self.users.dtype))

    def renumbered(self, users: Indices, items: Indices) -> Self:
        return replace(self, users=users[self.users], items=items[self.items])

    def by_user(self, users: Indices, items: Indices) -> Iterator[Self]:
        """Yield the events renumbered and by user, whole users at a time, each user's in the order that they came."""
        order = _sorted_with_rows(users.astype(np.int64)[self.users], 32)
        start = 0
        while start < len(order):
            last_user = order[min(start + BLOCK, len(order)) - 1] >> 32
            stop = int(np.searchsorted(order, (last_user + 1) << 32))
            yield self.take(order[start:stop] & 0xFFFFFFFF).renumbered(users, items)
            start = stop

    def is_canonical(self, users: Indices, items: Indices) -> bool:
        """Return whether the pairs, once renumbered, are distinct and sorted."""
        blocks = (self.take(slice(start, start + BLOCK + 1)) for start in range(0, len(self), BLOCK))
        return all((np.diff(block.renumbered(users, items).pair_keys()) > 0).all() for block in blocks)

    def one_per_pair(self) -> Self:
        """Return the rating that stands for each pair, sorted by user, then item.

        A row replaces an earlier one of its pair, unless both have times and the earlier row's is later.
        """
        keys = self.pair_keys()
        if (keys[1:] > keys[:-1]).all():
            return self
        order = self._pair_order()
        keys = keys[order]
        last = np.append(keys[1:] != keys[:-1], True)
        if self.times is not None and not last.all():
            repeated = ~(last & np.roll(last, 1))
            rows = order[repeated]
            times = self.times[rows]
            resets = np.cumsum(np.isnan(times))  # a row with no time replaces all before it
            order[repeated] = rows[np.lexsort((np.nan_to_num(times, nan=-np.inf), resets, keys[repeated]))]
        return self.take(order[last])

    def _pair_order(self) -> Offsets:
        """Return the rows by user, then item, then their present order."""
        keys = (self.users - self.users.min()).astype(np.int64) * (int(self.items.max()) + 1) + self.items
        row_bits = len(self).bit_length()
        if int(keys.max()).bit_length() + row_bits > 63:
            return np.argsort(keys, kind="stable")
        return _sorted_with_rows(keys, row_bits) & (1 << row_bits) - 1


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
        return replace(self, events=self.events.take(rows)).trimmed()

    def trimmed(self) -> "Table":
        """Return the events with only the ids that they use."""
        events = self.events
        (user_ids, users), (item_ids, items) = _used(self.user_ids, events.users), _used(self.item_ids, events.items)
        return Table(user_ids, item_ids, replace(events, users=users, items=items))


def _used(ids: list[str], numbers: Indices) -> tuple[list[str], Indices]:
    used = np.zeros(len(ids), bool)
    used[numbers] = True
    if used.all():
        return ids, numbers
    return [ids[number] for number in np.flatnonzero(used).tolist()], (np.cumsum(used, dtype=np.int32) - 1)[numbers]


def _sorted_with_rows(keys: Offsets, row_bits: int) -> Offsets:
    """Sort keys in place, each with its row in the low bits, which is several times faster than a stable argsort."""
    keys <<= row_bits
    keys |= np.arange(len(keys), dtype=np.uint32)
    keys.sort()
    return keys
