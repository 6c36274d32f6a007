"""The items as they are now, in the numbering of one model."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from threading import Lock
from typing import Self

import numpy as np
from cachetools import LRUCache

from penchant.domain.arrays import Indices, Mask
from penchant.domain.features import Described
from penchant.domain.records import Description
from penchant.scoring.recommender import Recommender
from penchant.service.filters import AttributeIndex

MASKS_KEPT = 64


@dataclass(frozen=True, eq=False)
class Catalogue:
    """A catalogue never changes, and an item keeps its number in those that follow from it."""

    trained: Recommender
    recommender: Recommender  # with the added items
    titles: list[str | None]
    shown: Mask | None = None  # None when nothing is hidden
    added: list[str] = field(default_factory=list)  # since training, numbered after the trained items
    added_numbers: dict[str, int] = field(default_factory=dict)
    attributes: AttributeIndex = field(default_factory=AttributeIndex)
    _masks: LRUCache[frozenset[str], Mask] = field(default_factory=lambda: LRUCache(MASKS_KEPT))
    _masks_lock: Lock = field(default_factory=Lock)

    @classmethod
    def of(cls, trained: Recommender) -> Self:
        return cls(trained, trained, [None] * trained.item_count)

    def __len__(self) -> int:
        return len(self.titles)

    def find(self, item: str) -> int:
        """Return the item's number, or -1."""
        number = self.trained.item_ids.find(item)
        return number if number >= 0 else self.added_numbers.get(item, -1)

    def find_all(self, items: Sequence[str]) -> Indices:
        numbers = self.trained.item_ids.find_all(items)
        if self.added:
            return np.fromiter(map(self.added_numbers.get, items, numbers.tolist()), np.int32)
        return numbers

    def names(self, numbers: Iterable[int]) -> list[str]:
        ids, first_added = self.trained.item_ids, len(self.titles) - len(self.added)
        return [ids[number] if number < first_added else self.added[number - first_added] for number in numbers]

    def allowed(self, filters: Iterable[str]) -> Mask | None:
        """Return the items that are not hidden and pass the filters, or None if that is all of them."""
        if not (key := frozenset(filters)):
            return self.shown
        with self._masks_lock:
            mask = self._masks.get(key)
        if mask is None:
            mask = self.attributes.select(filters, len(self))
            if self.shown is not None:
                mask &= self.shown
            with self._masks_lock:
                self._masks[key] = mask
        return mask

    def updated(self, batches: Iterable[Sequence[Description]]) -> Self:
        """Return the catalogue in which these distinct items are as described in full. They may be streamed."""
        titles, added, added_numbers = self.titles.copy(), self.added.copy(), self.added_numbers.copy()
        hidden = bytearray(len(self) if self.shown is None else (~self.shown).tobytes())
        first_added, untrained = self.trained.item_count, dict[int, Described]()

        def placed() -> Iterator[tuple[int, Described]]:
            for batch in batches:
                numbers = self.find_all([item.id for item in batch]).tolist()
                for found, (name, attributes, title, is_hidden) in zip(numbers, batch, strict=True):
                    number = len(titles) if found < 0 else found
                    if found < 0:
                        added_numbers[name] = number
                        added.append(name)
                        titles.append(None)
                        hidden.append(False)
                    if number >= first_added:
                        untrained[number] = attributes
                    titles[number], hidden[number] = title, bool(is_hidden)
                    yield number, attributes

        attributes, recommender = self.attributes.replacing(placed()), self.recommender
        if untrained:
            recommender = recommender.with_items(list(untrained.values()), list(untrained))
        shown = ~np.frombuffer(hidden, bool) if True in hidden else None
        return type(self)(self.trained, recommender, titles, shown, added, added_numbers, attributes)
