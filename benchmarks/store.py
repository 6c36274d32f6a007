"""The store's own costs, on SQLite and, where PENCHANT_TEST_POSTGRES_URL is set, on PostgreSQL.

python -m benchmarks.store [RATINGS]
"""

import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.measure import print_table, timed
from penchant.domain.events import Events, Table
from penchant.domain.records import Event
from penchant.domain.scale import DEFAULT_SCALE
from penchant.settings import Settings
from penchant.store import Store
from penchant_cli.archive import restore_backup, write_backup
from tests.databases import fresh_database

RATINGS_A_USER, ITEMS, REPEATS = 100, 20_011, 200


def random_ratings(count: int) -> Table:
    rng = np.random.default_rng(0)
    rows = rng.permutation(count)
    events = Events(
        (rows // RATINGS_A_USER).astype(np.int32),
        (rows * 7919 % ITEMS).astype(np.int32),
        rng.integers(1, 6, count).astype(float),
        rng.integers(10**9, 17 * 10**8, count).astype(float),
    )
    return Table(list(map(str, range(count // RATINGS_A_USER + 1))), list(map(str, range(ITEMS))), events)


def measure(kind: str, ratings: Table, folder: Path) -> dict[str, float]:
    with fresh_database(kind, folder) as url, fresh_database(kind, folder) as empty:
        settings, file = Settings(home=folder, database_url=url), folder / "backup.zip"
        with Store.open(settings) as store:

            def rate() -> None:
                with store.transaction() as write:
                    write.rate([Event("1", "1", 3, time.time())])

            once = {
                "import from arrays": lambda: store.imports.ratings(ratings, DEFAULT_SCALE),
                "import the same again": lambda: store.imports.ratings(ratings, DEFAULT_SCALE),
                "snapshot": store.snapshot,
                "counts and spread": store.overview,
                "backup": lambda: write_backup(settings, file, print),
                "restore": lambda: restore_backup(Settings(home=folder, database_url=empty), file),
            }
            often = {"poll": store.status, "one user's history": lambda: store.users.history("1"), "one rating": rate}
            return {name: timed(work)[0] for name, work in once.items()} | {
                name: float(np.median([timed(work)[0] for _ in range(REPEATS)])) for name, work in often.items()
            }


def main() -> None:
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000
    kinds = ["sqlite", "postgres"] if os.environ.get("PENCHANT_TEST_POSTGRES_URL") else ["sqlite"]
    ratings = random_ratings(count)
    with TemporaryDirectory() as folder:
        columns = [measure(kind, ratings, Path(folder)) for kind in kinds]
    rows = ([name, *(f"{column[name] * 1000:,.2f}" for column in columns)] for name in columns[0])
    print_table([f"{count:,} ratings", *(f"{kind} ms" for kind in kinds)], rows)


if __name__ == "__main__":
    main()
