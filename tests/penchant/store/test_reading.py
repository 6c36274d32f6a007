import numpy as np
import pytest

from penchant.domain.dataset import Dataset
from penchant.domain.events import Events, Table
from penchant.domain.records import Description, Event
from penchant.domain.scale import Scale
from penchant.store import overview, snapshots
from penchant.store.users import fingerprint
from tests.datasets import table
from tests.penchant.store.helpers import rate, rows_of, stored_ratings

ODD_IDS = ["007", "7", "1e5", "NA", "a/b", "..", "%_", "\\N", "a\tb\nc", "O'Neil", "É", "é", "Z", "😀" * 256]


def test_an_empty_store_reads_as_empty(store):
    position, data = store.snapshot()
    assert (position, data.shape, len(data.ratings)) == (0, (0, 0), 0)
    assert list(store.stream_ratings()) == list(store.users.changed(0)) == list(store.items.described()) == []
    assert store.overview() == (0, 0, 0, 0, [], True)
    assert store.users.history("a") == (0, [], [], {}, 0)


def test_a_snapshot_equals_the_same_facts_assembled_directly(store):
    rated = [
        (user, item, 0.1 + n / 7, n * 1.1) for n, (user, item) in enumerate(zip(ODD_IDS, ODD_IDS[::-1], strict=True))
    ]
    touched = [("only touches", "7", 2.0, 5.0), ("7", "only touched", 1.0, np.nan)]
    items = [Description(name, {"genres": ["a", name]}) for name in ("only described", "7")]
    scale = Scale(0, 5)
    store.imports.ratings(table(rated[5:]), scale)
    rate(store, *rated[:5], ("gone", "gone", 1))
    store.imports.interactions(table(touched))
    store.imports.items(items)
    with store.transaction() as write:
        write.delete_rating("gone", "gone")

    position, found = store.snapshot()

    expected = Dataset.assemble(table(rated), scale, table(touched), items=items)
    assert (position, found.scale) == (store.position(), scale)
    assert (list(found.user_ids), list(found.item_ids)) == (list(expected.user_ids), list(expected.item_ids))
    np.testing.assert_equal(vars(found.ratings), vars(expected.ratings))
    np.testing.assert_equal(vars(found.interactions), vars(expected.interactions))
    np.testing.assert_equal(found.item_features.rows, expected.item_features.rows)


def test_a_snapshot_holds_nothing_past_its_position(store, monkeypatch):
    position = rate(store, ("a", "x", 1))
    read_status = snapshots.read_status

    def write_meanwhile(connection):
        status = read_status(connection)
        rate(store, ("a", "x", 2), ("b", "y", 2))
        return status

    monkeypatch.setattr(snapshots, "read_status", write_meanwhile)
    snapshot = store.snapshot()
    assert (snapshot.position, snapshot.data.ratings.values.tolist()) == (position, [1])


def test_streams_cross_their_pages(store):
    rows = np.arange(105_000)
    times = np.where(rows < 101_000, np.nan, rows)
    events = Events((rows // 1500).astype(np.int32), (rows % 1500).astype(np.int32), 1 + rows / 1e5, times)
    names = [f"{number:04}" for number in range(1500)]
    store.imports.ratings(Table(names, names, events), Scale(1, 5))
    store.imports.interactions(
        Table(["u"], ["x"], Events(events.users * 0, events.items * 0, events.values, rows * 1.0))
    )

    np.testing.assert_equal(vars(store.snapshot().data.ratings), vars(events))
    _, last = store.stream_ratings()
    assert rows_of(last.user_ids, last.item_ids, last.events) == rows_of(names, names, events.take(rows[100_000:]))
    np.testing.assert_equal(np.concatenate([each.events.times for each in store.stream_interactions()]), rows)
    assert store.overview().users == 71  # ids that no row uses are not stored


def test_changes_name_each_user_with_a_position_in_their_transaction(store):
    first = rate(store, ("a", "x", 1), ("b", "x", 1), ("c", "x", 1), ("d", "x", 1), ("quiet", "x", 1))
    second = rate(store, ("a", "x", 2), ("a", "y", 2))
    with store.transaction() as write:
        write.delete_rating("b", "x")
        write.interact([Event("c", "x", 1, None)])
        write.describe_users([Description("d", {"k": "v"})])
        write.describe_items([Description("x", {}, hidden=True)])

    (batch,) = store.users.changed(first)
    changed = dict(zip(batch.fingerprints.tolist(), batch.positions.tolist(), strict=True))
    assert changed.keys() == set(map(fingerprint, "abcd"))
    assert first < changed[fingerprint("a")] <= second < changed[fingerprint("b")] <= write.position
    assert list(store.items.described(second)) == list(store.items.described()) == [[("x", {}, None, True)]]
    assert list(store.users.described()) == [[Description("d", {"k": "v"})]]
    assert list(store.users.changed(write.position)) == list(store.items.described(write.position)) == []


def test_pages_and_prefixes_follow_the_order_of_ids(store):
    rate(store, *(("u", name, 3) for name in ODD_IDS), *((name, "x", 3) for name in [*ODD_IDS, "a😀", "b"]))
    pages = [store.users.ratings_page("u", 5)]
    while pages[-1]:
        pages.append(store.users.ratings_page("u", 5, pages[-1][-1].item))
    assert [event for page in pages for event in page] == [
        event for event in stored_ratings(store) if event.user == "u"
    ]
    assert store.users.search("a", 10) == ["a\tb\nc", "a/b", "a😀"]
    assert store.users.search("%", 10) == ["%_"]
    assert store.users.search("", 2) == ["%_", ".."]


def test_title_search_ignores_case_accents_and_word_order(store):
    titles = ["The Story of Amélie", "Amelie Returns Again, Twice", "AMÉLIE", "100% Love", "1000 Loves", None]
    store.imports.items([Description(str(number), {}, title) for number, title in enumerate(titles)])

    def search(text, limit=10):
        return [each.id for each in store.items.search(text, limit)]

    assert search("amelie") == ["2", "1", "0"]
    assert search("amélie", 1) == ["2"]
    assert search(" AMELIE story") == ["0"]
    assert search("100%") == ["3"]
    assert search("1") == ["1", "3", "4"]
    assert search("_") == []


def test_the_spread_is_exact_for_few_ratings_and_close_for_many(store, monkeypatch):
    store.imports.ratings(table([(n // 4, n % 4, min(n % 4 + 3, 5)) for n in range(400)]), Scale(1, 5))
    assert store.overview() == (400, 0, 100, 4, [(3, 100), (4, 100), (5, 200)], True)
    monkeypatch.setattr(overview, "EXACT_UP_TO", 40)
    assert store.overview()[4:] == ([(3, 100), (4, 100), (5, 200)], False)


def test_many_distinct_ratings_are_binned(store):
    store.imports.ratings(table([("u", n, n / 10 - 10) for n in range(201)]), Scale(-10, 10))
    values, counts = zip(*store.overview().spread, strict=True)
    assert values == pytest.approx(range(-10, 11))
    assert sum(counts) == 201
    assert all(9 <= count <= 11 for count in counts[1:-1])
