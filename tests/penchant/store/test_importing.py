import math
import random
import sqlite3

import pytest
import sqlalchemy as sa

from penchant.domain.errors import InputError
from penchant.domain.events import Table
from penchant.domain.records import Description, Event
from penchant.domain.scale import Scale
from penchant.store.users import fingerprint
from tests.datasets import table
from tests.penchant.store.helpers import every_row, rate, rows_of, stored_ratings

FIVE = Scale(1, 5)


def standing(events, key):
    """The rule, written the plain way."""
    kept = {}
    for event in events:
        before = kept.get(key(event))
        if before is None or None in (before.time, event.time) or event.time >= before.time:
            kept[key(event)] = event
    return kept


@pytest.mark.parametrize("kind", ["ratings", "interactions"])
def test_imports_and_writes_agree_with_the_plain_rule(store, kind, monkeypatch):
    monkeypatch.setattr("penchant.domain.events.BLOCK", 7)
    rng = random.Random(0)
    key = (lambda event: event[:2]) if kind == "ratings" else (lambda event: (*event[:2], event.time))
    expected = {}

    def run_import(events, dry_run=False):
        if kind == "ratings":
            return store.imports.ratings(table(events), FIVE, dry_run=dry_run)
        return store.imports.interactions(table(events), dry_run=dry_run)

    for step in range(24):
        events = [
            Event(f"u{rng.randrange(3 + step)}", rng.choice("abcd"), rng.randint(1, 2), rng.choice([None, 0, 1, 2]))
            for _ in range(rng.randint(1, 40))
        ]
        before, position = expected, store.position()
        if step % 3:
            distinct = standing(events, key)
            expected = standing([*before.values(), *distinct.values()], key)
            changed = [each for each in expected if expected[each] != before.get(each)]
            counts = (len(changed), len(before.keys() & changed), len(distinct) - len(changed))
            assert run_import(events, dry_run=True) == run_import(events) == counts
            assert store.position() == position + len(changed)
            told = {mark for batch in store.users.changed(position) for mark in batch.fingerprints.tolist()}
            assert told == {fingerprint(each[0]) for each in changed}
        else:
            expected = standing([*before.values(), *events], key)
            with store.transaction() as write:
                (write.rate if kind == "ratings" else write.interact)(events)
        data = store.snapshot().data
        found = rows_of(data.user_ids, data.item_ids, getattr(data, kind))
        assert (len(found), set(found)) == (len(expected), set(expected.values()))


def test_importing_twice_changes_nothing(store):
    rows = table([("a", "x", 0.1, 5), ("b", "x", 1 / 3, math.nan), ("a", "x", 0.7, 4)])
    described = [Description("x", {"k": "v"}, "X"), Description("x", {"k": "w"}), Description("y", {})]

    def import_all():
        imports = store.imports
        return [
            imports.ratings(rows, Scale(0, 1)),
            imports.interactions(rows),
            imports.items(described),
            imports.users(described),
        ]

    assert import_all() == [(2, 0, 0), (3, 0, 0), (2, 0, 0), (2, 0, 0)]
    before = every_row(store)
    assert import_all() == [(0, 0, 2), (0, 0, 3), (0, 0, 2), (0, 0, 2)]
    assert every_row(store) == before
    assert stored_ratings(store) == [("a", "x", 0.1, 5), ("b", "x", 1 / 3, None)]


def test_a_dry_run_writes_nothing_and_waits_for_no_writer(store):
    rate(store, ("a", "x", 1))
    store.imports.items([Description("x", {}, "X")])
    before = every_row(store)
    with store.transaction():
        assert store.imports.ratings(table([("a", "x", 9), ("b", "y", 9)]), Scale(0, 10), dry_run=True) == (2, 1, 0)
        assert store.imports.items([Description("x", {}, "Y"), Description("z", {})], dry_run=True) == (2, 1, 0)
    assert every_row(store) == before


@pytest.mark.parametrize("dry_run", [False, True])
def test_an_import_that_does_not_fit_the_scale_is_refused(store, dry_run):
    rate(store, ("a", "x", 5))
    before = every_row(store)
    with pytest.raises(InputError, match="would exclude stored ratings"):
        store.imports.ratings(table([("b", "x", 1)]), Scale(0, 1), dry_run=dry_run)
    with pytest.raises(InputError, match="rating 7"):
        store.imports.ratings(table([("b", "x", 1), ("c", "x", 7)]), FIVE, dry_run=dry_run)
    assert every_row(store) == before


def test_an_empty_import_sets_no_scale(store):
    assert store.imports.ratings(Table.empty(), Scale(0, 1)) == (0, 0, 0)
    assert not store.status().scale_is_set


def test_an_interrupted_import_leaves_nothing_and_can_be_run_again(store, monkeypatch):
    monkeypatch.setattr("penchant.domain.events.BLOCK", 2)
    rate(store, ("0", "x", 1))
    before, rows, shares = every_row(store), table([(user, "x", 3) for user in range(6)]), []

    def interrupt(share):
        assert every_row(store) == before  # readers go on, and see none of it
        if share > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        store.imports.ratings(rows, Scale(0, 5), interrupt)
    assert every_row(store) == before
    assert store.imports.ratings(rows, FIVE, shares.append) == (6, 1, 0)
    assert shares == pytest.approx([1 / 3, 2 / 3, 1])


def test_more_ids_than_stock_sqlite_can_bind(store):
    if store.database.engine.name == "sqlite":
        store.close()
        limit = (sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, 32_766)
        sa.event.listen(store.database.engine, "connect", lambda connection, _: connection.setlimit(*limit))
    names = [str(number) for number in range(33_000)]
    store.imports.ratings(table([(name, name, 1) for name in names]), FIVE)
    assert store.imports.items([Description(name, {}) for name in names]) == (33_000, 0, 0)
    assert rate(store, *((name, name, 2) for name in names)) == 99_000
    assert len(store.items.get_all(names)) == 33_000
    assert max(len(batch.positions) for batch in store.users.changed(0)) < 33_000
