"""Everything that a model may learn from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, compress
from operator import ne
from typing import Self

import numpy as np

from penchant.domain.arrays import Indices
from penchant.domain.events import Events, Table
from penchant.domain.features import Features
from penchant.domain.ids import Ids
from penchant.domain.records import Description
from penchant.domain.scale import Scale


@dataclass(frozen=True, eq=False)
class Dataset:
    """Ratings and what else is known. A user or an item may have no ratings.

    Ids are numbered in text order and events are sorted by user, then item. So the same facts give the same
    model, whether they come from the store or from a file in any order.
    """

    user_ids: Ids
    item_ids: Ids
    scale: Scale
    ratings: Events  # at most one for each pair
    interactions: Events  # a pair may have many
    user_features: Features
    item_features: Features

    @classmethod
    def assemble(
        cls,
        ratings: Table,
        scale: Scale,
        interactions: Table | None = None,
        users: Sequence[Description] = (),
        items: Sequence[Description] = (),
    ) -> Self:
        interactions = interactions or Table.empty()
        user_ids, (raters, actors, _) = _numbered(ratings.user_ids, interactions.user_ids, [each.id for each in users])
        item_ids, (rated, touched, _) = _numbered(ratings.item_ids, interactions.item_ids, [each.id for each in items])
        return cls(
            user_ids,
            item_ids,
            scale,
            _sorted(ratings.events, raters, rated, Events.one_per_pair),
            _sorted(interactions.events, actors, touched, _by_pair_and_time),
            _features(users, user_ids),
            _features(items, item_ids),
        )

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.user_ids), len(self.item_ids)

    def with_ratings(self, ratings: Events) -> Self:
        return replace(self, ratings=ratings)

    def without_interactions_from(self, time: float) -> Self:
        times = self.interactions.times
        return self if times is None else replace(self, interactions=self.interactions.take(~(times >= time)))


def renumber(table: Table, user_ids: Ids, item_ids: Ids) -> Events:
    """Return the table's events in the numbering of these ids, with -1 for an id that they lack."""
    return table.events.renumbered(user_ids.find_all(table.user_ids), item_ids.find_all(table.item_ids))


def _numbered(*lists: list[str]) -> tuple[Ids, list[Indices]]:
    """Number the ids of all the lists in text order. Return them, and the numbers of each list's."""
    names = list(chain(*lists))
    order = sorted(range(len(names)), key=names.__getitem__)  # one pass over a store's, which are nearly in order
    names = [names[place] for place in order]
    is_new = np.fromiter(map(ne, names, chain([None], names)), bool, len(names))
    numbers = np.empty(len(names), np.int32)
    numbers[order] = np.cumsum(is_new) - 1
    return Ids.of(list(compress(names, is_new.tolist()))), np.split(numbers, np.cumsum([*map(len, lists)])[:-1])


def _sorted(events: Events, users: Indices, items: Indices, arrange: Callable[[Events], Events]) -> Events:
    """Renumber and arrange some users at a time, so that all it takes beside the result is 8 bytes a row."""
    if events.is_canonical(users, items):
        return events.renumbered(users, items)
    return Events.gathered(map(arrange, events.by_user(users, items)), len(events))


def _by_pair_and_time(events: Events) -> Events:
    by_time = () if events.times is None else (events.times,)
    return events.take(np.lexsort((*by_time, events.pair_keys())))


def _features(descriptions: Sequence[Description], ids: Ids) -> Features:
    return Features.of({ids.find(each.id): each.attributes for each in descriptions if each.attributes}, len(ids))
