"""How much the store holds, for a console."""

from typing import NamedTuple

import numpy as np
import sqlalchemy as sa

from penchant.store.database import Database
from penchant.store.keys import next_key
from penchant.store.status import read_status
from penchant.store.tables import interactions, items, ratings, users

EXACT_UP_TO = 200_000  # ratings; the spread of more is estimated from about this many
SAMPLED_USERS = 10_000
MAX_BARS = 21


class Overview(NamedTuple):
    ratings: int
    interactions: int
    users: int
    items: int
    spread: list[tuple[float, int]]  # each rating and its count; many distinct ratings go to the nearest of 21 steps
    spread_is_exact: bool


def read_overview(database: Database) -> Overview:
    with database.reading() as connection:
        scale = read_status(connection).scale
        rated, touched, people, catalogue = (
            connection.execute(sa.select(sa.func.count()).select_from(table)).scalar_one()
            for table in (ratings, interactions, users, items)
        )
        query = sa.select(ratings.c.value, sa.func.count()).group_by(ratings.c.value).order_by(ratings.c.value)
        if rated > EXACT_UP_TO:
            keys = next_key(connection, users) - 1
            size = min(max(keys * EXACT_UP_TO // rated, 1), SAMPLED_USERS)
            sample = 1 + np.random.default_rng(0).choice(keys, size, replace=False)
            query = query.where(ratings.c.user_key.in_(sample.tolist()))
        values, counts = np.array([tuple(row) for row in connection.execute(query)]).reshape(-1, 2).T
    if len(values) > MAX_BARS:
        steps = np.rint((values - scale.low) / scale.width * (MAX_BARS - 1)).astype(int)
        values, counts = np.linspace(scale.low, scale.high, MAX_BARS), np.bincount(steps, counts, MAX_BARS)
    counts = np.rint(counts * rated / max(counts.sum(), 1)).astype(int)
    spread = list(zip(values.tolist(), counts.tolist(), strict=True))
    return Overview(rated, touched, people, catalogue, spread, rated <= EXACT_UP_TO)
