"""Predicted ratings."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from penchant.domain.arrays import Doubles
from penchant.domain.events import Events, Table
from penchant.domain.records import Event
from penchant.service.answers import Basis, Prediction
from penchant.service.live import Live
from penchant.service.people import Person
from penchant.store.database import slices

BLOCK_PAIRS = 1_000_000
BASES: dict[tuple[bool, bool], Basis] = {  # by whether the user, and the item, have a history
    (True, True): "personal",
    (False, True): "new_user",
    (True, False): "new_item",
    (False, False): "new_user_and_item",
}


class Pair(NamedTuple):
    user: str
    item: str
    time: float | None = None


def predict(live: Live, person: Person, user: str, item: str, time: float | None = None) -> Prediction:
    catalogue = live.catalogue
    recommender, number = catalogue.recommender, catalogue.find(item)
    rating, low, high = recommender.predict(person.profile, number, time)
    basis = BASES[person.profile.known, recommender.knows_item(number)]
    return {"user": user, "item": item, "rating": rating, "interval": [low, high], "basis": basis, "model": live.name}


def predict_pairs(live: Live, pairs: Sequence[Pair]) -> list[Prediction]:
    table = _as_table(pairs)
    users, profiles = live.number_users(table.user_ids)
    catalogue, trained = live.catalogue, len(live.catalogue.trained.user_ids)
    events = table.events.renumbered(users, catalogue.find_all(table.item_ids))
    ratings, lows, highs = catalogue.recommender.predict_all(
        events.users, events.items, events.times, profiles
    ).tolist()
    known_users = {
        user: (profiles[number - trained] if number >= trained else catalogue.trained.trained_profile(number)).known
        for user, number in zip(table.user_ids, users.tolist(), strict=True)
    }
    known_items = {item: catalogue.recommender.knows_item(catalogue.find(item)) for item in table.item_ids}
    return [
        {
            "user": user,
            "item": item,
            "rating": rating,
            "interval": [low, high],
            "basis": BASES[known_users[user], known_items[item]],
            "model": live.name,
        }
        for (user, item, _), rating, low, high in zip(pairs, ratings, lows, highs, strict=True)
    ]


def predict_table(live: Live, pairs: Table) -> Doubles:
    """Return the rating of each pair. Going by blocks keeps the memory at 8 bytes a pair."""
    users, profiles = live.number_users(pairs.user_ids)
    items, ratings = live.catalogue.find_all(pairs.item_ids), np.empty(len(pairs.events))
    for span in slices(len(ratings), BLOCK_PAIRS):
        block = pairs.events.take(span).renumbered(users, items)
        ratings[span] = live.catalogue.recommender.pair_ratings(block.users, block.items, block.times, profiles)
    return ratings


def squared_errors(live: Live, ratings: Sequence[Event]) -> list[float]:
    """Return how far ratings that are not yet stored lie from their predictions. No write waits on a read for it."""
    names, items, values, times = zip(*ratings, strict=True)
    users, profiles = live.number_users(names, from_memory=True)
    catalogue = live.catalogue
    predicted = catalogue.recommender.pair_ratings(users, catalogue.find_all(items), np.array(times, float), profiles)
    return [(guess - value) * (guess - value) for guess, value in zip(predicted.tolist(), values, strict=True)]


def _as_table(rows: Sequence[Pair]) -> Table:
    user_numbers, item_numbers = dict[str, int](), dict[str, int]()
    users = np.array([user_numbers.setdefault(row.user, len(user_numbers)) for row in rows], np.int32)
    items = np.array([item_numbers.setdefault(row.item, len(item_numbers)) for row in rows], np.int32)
    times = np.array([row.time for row in rows], np.float64)  # None becomes NaN
    return Table(list(user_numbers), list(item_numbers), Events(users, items, np.full(len(rows), np.nan), times))
