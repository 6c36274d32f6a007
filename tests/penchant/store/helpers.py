"""Short ways to fill a store and to see what it holds."""

import math
import subprocess
import sys
from contextlib import contextmanager

from penchant.domain.records import Event
from penchant.domain.report import Report
from penchant.domain.versions import Candidate
from penchant.store.tables import metadata

REPORT = Report(
    recipe="default",
    ratings=3,
    interactions=0,
    users=2,
    items=2,
    held_out=1,
    rmse=0.5,
    baseline_rmse=0.75,
    lead_error=None,
    members=[],
    ranking=None,
    seconds=0.1,
)


def candidate(position=0, artifact="folder", rejected=None):
    return Candidate(artifact, position, {"members": [{"model": "gibbs"}]}, REPORT, rejected)


def rate(store, *rows):
    """Write (user, item, rating) or (user, item, rating, time) rows in one transaction, and return its position."""
    with store.transaction() as write:
        write.rate([Event(*(*row, None)[:4]) for row in rows])
    return write.position


def rows_of(user_ids, item_ids, events):
    times = [math.nan] * len(events) if events.times is None else events.times.tolist()
    columns = (events.users.tolist(), events.items.tolist(), events.values.tolist(), times)
    return [
        Event(user_ids[user], item_ids[item], value, None if math.isnan(time) else time)
        for user, item, value, time in zip(*columns, strict=True)
    ]


def stored_ratings(store):
    data = store.snapshot().data
    return rows_of(data.user_ids, data.item_ids, data.ratings)


def every_row(store):
    return {
        table.name: [tuple(row) for row in store.database.fetch(table.select().order_by(*table.primary_key))]
        for table in metadata.sorted_tables
    }


@contextmanager
def process(code, *arguments):
    """Run code in a process of its own, in which `store` is open, and kill it at the end."""
    opening = (
        "import sys; from penchant.settings import Settings; from penchant.store import Store\n"
        "store = Store.open(Settings())\n"
    )
    line = [sys.executable, "-u", "-c", opening + code, *map(str, arguments)]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as child:
        try:
            yield child
        finally:
            child.kill()
