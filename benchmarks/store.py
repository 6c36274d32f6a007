"""The store's own costs, on SQLite and, where PENCHANT_TEST_POSTGRES_URL is set, on PostgreSQL.

python -m benchmarks.store [RATINGS]
python -m benchmarks.store --shapes     the bulk paths on lopsided data, in this process's CPU time
"""

import argparse
import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.measure import print_table, timed
from penchant.domain.dataset import Dataset
from penchant.domain.events import Events, Table
from penchant.domain.records import Event
from penchant.domain.scale import DEFAULT_SCALE
from penchant.files.events import read_ratings
from penchant.files.exports import write_events, write_numbered_ratings
from penchant.files.options import ReadOptions
from penchant.settings import Settings
from penchant.store import Store
from penchant_cli.archive import restore_backup, write_backup
from penchant_trainer.synthetic import Generator
from tests.databases import fresh_database

RATINGS_A_USER, ITEMS, REPEATS = 100, 20_011, 200
SHAPES = [(10_000, 5_000, 2_000_000), (1_000_000, 100, 2_000_000), (100, 1_000_000, 2_000_000), (1, 200_000, 100_000)]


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


def measure_shape(kind: str, file: Path) -> dict[str, float]:
    seconds, start = {}, time.process_time()

    def done(stage: str) -> None:
        nonlocal start
        seconds[stage], start = time.process_time() - start, time.process_time()

    table = read_ratings(file, ReadOptions()).table
    done("read")
    Dataset.assemble(table, DEFAULT_SCALE)
    done("assemble")
    with fresh_database(kind, file.parent) as url, Store.open(Settings(home=file.parent, database_url=url)) as store:
        store.imports.ratings(table, DEFAULT_SCALE)
        done("import")
        store.snapshot()
        done("snapshot")
        write_events(file.with_suffix(".csv"), "rating", store.stream_ratings())
        done("export CSV")
    return seconds


def print_shapes(kinds: list[str]) -> None:
    rows = []
    with TemporaryDirectory() as folder:
        file = Path(folder, "ratings.parquet")
        for shape in SHAPES:
            write_numbered_ratings(file, Generator(*shape, rank=4, noise=0.5, seed=0).pieces())
            for kind in kinds:
                seconds = measure_shape(kind, file)
                rows.append([*(f"{count:,}" for count in shape), kind, *(f"{each:.2f}" for each in seconds.values())])
    print_table(["users", "items", "synthetic ratings", "store", *(f"{stage} s" for stage in seconds)], rows)


def print_costs(kinds: list[str], count: int) -> None:
    ratings = random_ratings(count)
    with TemporaryDirectory() as folder:
        columns = [measure(kind, ratings, Path(folder)) for kind in kinds]
    rows = ([name, *(f"{column[name] * 1000:,.2f}" for column in columns)] for name in columns[0])
    print_table([f"{count:,} ratings", *(f"{kind} ms" for kind in kinds)], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("ratings", type=int, nargs="?", default=1_000_000)
    parser.add_argument("--shapes", action="store_true")
    options = parser.parse_args()
    kinds = ["sqlite", "postgres"] if os.environ.get("PENCHANT_TEST_POSTGRES_URL") else ["sqlite"]
    if options.shapes:
        print_shapes(kinds)
    else:
        print_costs(kinds, options.ratings)


if __name__ == "__main__":
    main()
