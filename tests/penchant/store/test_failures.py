"""Several processes at once, and what happens when one dies or the database fails."""

import resource
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack

import pytest

from penchant.domain.errors import UnavailableError
from penchant.domain.scale import Scale
from penchant.settings import Settings
from penchant.store import Store, database
from penchant.store.users import fingerprint
from tests.databases import private_postgres
from tests.datasets import table
from tests.penchant.store.helpers import every_row, process, rate, stored_ratings

WRITER = """
from tests.penchant.store.helpers import rate
for number in range(int(sys.argv[2])):
    print(rate(store, (f"{sys.argv[1]}-{number}", f"item {number}", 1), ("shared", f"{sys.argv[1]}-{number}", 2)))
"""

STALLED_IMPORT = """
import time
from penchant.domain.scale import Scale
from tests.datasets import table
rows = table([(number // 100, number % 100, 3) for number in range(100_000)])  # more than SQLite's cache holds
store.imports.ratings(rows, Scale(0, 5), lambda share: (print(share), time.sleep(600)))
"""


def test_writers_that_start_at_once_lose_nothing_and_tailing_misses_nothing(database_url):
    writers, each = "abc", 40
    with ExitStack() as stack:
        children = [stack.enter_context(process(WRITER, name, each)) for name in writers]
        positions = [int(child.stdout.readline()) for child in children]  # they have raced to make the store
        store = stack.enter_context(Store.open(Settings()))
        seen, position, running = set(), 0, True
        while running:
            running = any(child.poll() is None for child in children)
            previous, position = position, store.position()
            seen.update(mark for batch in store.users.changed(previous) for mark in batch.fingerprints.tolist())
        positions += [int(line) for child in children for line in child.stdout]

        total = 2 * each * len(writers)
        assert sorted(positions) == list(range(2, total + 1, 2))
        assert len(stored_ratings(store)) == total
        assert seen == {fingerprint(user) for user in store.snapshot().data.user_ids}


def test_a_killed_writer_loses_nothing_that_it_acknowledged(store):
    with process(WRITER, "a", 10**9) as child:
        acknowledged = [int(child.stdout.readline()) for _ in range(20)]
        child.kill()
        acknowledged += map(int, child.stdout)
    position = rate(store, ("after", "x", 1))
    assert len(stored_ratings(store)) == position > acknowledged[-1]


def test_writers_give_up_on_a_stalled_import_and_killing_it_leaves_nothing(database_url, monkeypatch):
    monkeypatch.setattr(database, "WRITE_WAIT_SECONDS", 0.2)
    with Store.open(Settings()) as store:
        rate(store, ("a", "x", 1))
        before = every_row(store)
        with process(STALLED_IMPORT) as child:
            assert child.stdout.readline() == "1.0\n"
            assert every_row(store) == before
            with pytest.raises(UnavailableError, match="such as an import"):
                rate(store, ("b", "x", 1))
        assert every_row(store) == before
        assert rate(store, ("b", "x", 1)) == 2


def test_a_write_waits_for_an_import_and_is_kept(store):
    writer = threading.Thread(target=rate, args=(store, ("a", "x", 5)))

    def write_meanwhile(_):
        writer.start()
        writer.join(0.2)
        assert writer.is_alive()

    store.imports.ratings(table([("a", "x", 1), ("b", "x", 1)]), Scale(1, 5), write_meanwhile)
    writer.join()
    assert stored_ratings(store) == [("a", "x", 5, None), ("b", "x", 1, None)]


def test_waiting_writers_leave_connections_for_readers(store):
    with ThreadPoolExecutor(30) as pool, store.transaction():
        writes = [pool.submit(rate, store, (str(number), "x", 1)) for number in range(30)]
        assert not wait(writes, timeout=0.2).done
        assert store.position() == 0
    assert sorted(write.result() for write in writes) == list(range(1, 31))


def test_sqlite_recovers_when_its_files_may_grow_again(settings):
    with Store.open(settings) as store:
        rate(store, ("a", "x", 1))
        before, limits = every_row(store), resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, ((settings.home / "penchant.db-wal").stat().st_size, limits[1]))
        try:
            with pytest.raises(UnavailableError):
                rate(store, ("b", "x", 1))
            with pytest.raises(UnavailableError):
                store.imports.ratings(table([(number, "x", 1) for number in range(50_000)]), Scale(1, 5))
            assert every_row(store) == before
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert rate(store, ("b", "x", 1)) == 2


@pytest.mark.slow
def test_postgres_may_crash_and_come_back():
    with private_postgres() as server, Store.open(Settings(database_url=server("start"))) as store:
        rate(store, ("a", "x", 1))
        with pytest.raises(UnavailableError):
            store.imports.ratings(table([("b", "x", 1)]), Scale(1, 5), lambda _: server("stop"))
        for call in (store.status, store.snapshot, lambda: rate(store, ("b", "x", 1))):
            with pytest.raises(UnavailableError):
                call()
        server("start")
        assert rate(store, ("c", "x", 1)) == 2

        server("restart")  # this time no call sees it down
        assert [event.user for event in stored_ratings(store)] == ["a", "c"]

        stream = store.stream_ratings()
        next(stream)
        server("restart")
        with pytest.raises(UnavailableError):
            next(stream)
        assert store.position() == 2
