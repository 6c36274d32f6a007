"""Small data sets written out in tests."""

import numpy as np

from penchant.domain.dataset import Dataset
from penchant.domain.events import Events, Table
from penchant.domain.scale import infer_scale


def table(rows):
    """Return a table of (user, item, value) or (user, item, value, time) rows."""
    users, items, values, *times = zip(*rows, strict=True)
    (user_ids, users), (item_ids, items) = (
        np.unique(np.array(ids, str), return_inverse=True) for ids in (users, items)
    )
    columns = (np.array(column, float) for column in (values, *times))
    return Table(user_ids.tolist(), item_ids.tolist(), Events(users.astype(np.int32), items.astype(np.int32), *columns))


def dataset(rows, **others):
    ratings = table(rows)
    return Dataset.assemble(ratings, infer_scale(ratings.events.values), **others)


def write_ratings(path, ratings: Table):
    """Write a table as a clean CSV file, and return its path."""
    events = ratings.events
    rows = zip(events.users, events.items, events.values, events.times, strict=True)
    lines = (f"{ratings.user_ids[u]},{ratings.item_ids[i]},{rating:g},{time:.0f}\n" for u, i, rating, time in rows)
    path.write_text("user,item,rating,time\n" + "".join(lines))
    return path
