import math
from pathlib import Path

import pytest

from penchant.domain.errors import InputError
from penchant.domain.records import Description, Event
from penchant.domain.scale import Scale
from penchant.store.users import fingerprint
from tests.penchant.store.helpers import every_row, rate, stored_ratings


def test_a_rating_replaces_the_stored_one_unless_that_is_later(store):
    cases = {"later": (10, 20), "same": (10, 10), "earlier": (20, 10), "untimed": (10, None), "timed": (None, -5)}
    rate(store, *(("u", item, 1, first) for item, (first, _) in cases.items()))
    rate(store, *(("u", item, 2, second) for item, (_, second) in cases.items()))
    found = {event.item: event[2:] for event in stored_ratings(store)}
    assert found == {"later": (2, 20), "same": (2, 10), "earlier": (1, 20), "untimed": (2, None), "timed": (2, -5)}


def test_the_position_counts_changes(store):
    assert rate(store, ("a", "x", 1), ("b", "x", 2), ("b", "y", 2)) == store.position() == 3
    assert rate(store, ("a", "x", 1)) == 3
    assert rate(store, ("a", "x", 1), ("b", "x", 5)) == 4


def test_an_interaction_counts_once_for_each_time(store):
    events = [Event("u", "x", 1, None), Event("u", "x", 2, 0), Event("u", "x", 1, None), Event("u", "x", 3, 7)]
    for _ in range(2):
        with store.transaction() as write:
            write.interact(events)
    assert sorted(store.users.history("u").interactions, key=lambda event: event.value) == [events[0], *events[1::2]]
    assert store.position() == 3


def test_a_refused_request_leaves_the_others_of_its_commit(store):
    good = Event("bad", "x", 3, None)
    bad = [{"value": 6}, {"value": math.nan}, {"time": math.inf}, {"user": ""}, {"item": "x" * 257}]
    bad += [{"user": "a\0"}, {"item": "\ud800"}]
    with store.transaction() as write:
        write.rate([Event("a", "x", 1, None)])
        for fault in bad:
            with pytest.raises(InputError):
                write.rate([good, good._replace(**fault)])
        for weight in (-1, math.nan, math.inf):
            with pytest.raises(InputError, match="weight"):
                write.interact([good._replace(value=weight)])
        for fault in (Description("y", {"k": math.nan}), Description("y", {}, "\0"), Description("y", {"\ud800": 1})):
            with pytest.raises(InputError):
                write.describe_items([Description("fine", {}), fault])
        write.rate([Event("b", "x", 2, None)])
    assert stored_ratings(store) == [("a", "x", 1, None), ("b", "x", 2, None)]
    assert (store.users.get("bad"), store.items.get("fine"), store.position()) == (None, None, 2)


def test_a_transaction_that_raises_leaves_nothing(store):
    rate(store, ("a", "x", 1))
    before = every_row(store)

    def fail_late():
        with store.transaction() as write:
            write.rate([Event("b", "y", 2, None)])
            write.describe_items([Description("z", {})])
            write.forget("a")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fail_late()
    assert every_row(store) == before


def test_writes_of_one_commit_apply_in_order(store):
    with store.transaction() as write:
        write.rate([Event("a", "x", 1, None), Event("b", "x", 1, None)])
        assert write.delete_rating("a", "x")
        assert not write.delete_rating("a", "x")
        assert write.forget("b")
        write.rate([Event("b", "y", 2, None)])
        assert write.forget("b")
        write.rate([Event("b", "z", 3, None)])
    assert stored_ratings(store) == [("b", "z", 3, None)]


def test_descriptions_merge_by_key(store):
    def describe(*descriptions):
        with store.transaction() as write:
            write.describe_items(descriptions)
        return store.items.get("x")

    first = Description("x", {"genres": ["a", "b"], "year": 1999.0, "nul": "\0"}, "X", True)
    assert describe(first) == first
    assert describe(Description("x", {"year": None, "nul": None}), Description("x", {"code": "007"})) == (
        Description("x", {"genres": ["a", "b"], "code": "007"}, "X", True)
    )
    assert describe(Description("x", {}, "", False))[2:] == (None, False)
    position = store.position()
    describe(Description("x", {"code": "007", "absent": None}))
    assert store.position() == position


def test_describing_keeps_the_events(store):
    rate(store, ("a", "x", 4))
    with store.transaction() as write:
        write.describe_users([Description("a", {"age": 30.0})])
        write.describe_items([Description("new", {}), Description("x", {}, "X")])
    assert store.users.history("a")[1:4] == ([("a", "x", 4, None)], [], {"age": 30})


def test_the_scale_guards_writes_and_may_not_exclude_ratings(store):
    assert store.status()[2:4] == (Scale(1, 5), False)
    rate(store, ("a", "x", 2), ("a", "y", 4))
    for narrow in (Scale(3, 5), Scale(0, 3)):
        with pytest.raises(InputError, match="from 2 to 4"):
            store.set_scale(narrow)
    store.set_scale(Scale(-10, 4))
    assert store.status()[2:4] == (Scale(-10, 4), True)
    rate(store, ("a", "z", -9.95))
    with pytest.raises(InputError, match="rating 5 is not on the store's scale of -10 to 4"):
        rate(store, ("a", "z", 5))


def test_a_forgotten_user_leaves_only_a_fingerprint(store):
    user = "someone@example.org"
    with store.transaction() as write:
        write.rate([Event("other", "x", 1, None), Event(user, "x", 5, 1)])
        write.interact([Event(user, "y", 1, None)])
        write.describe_users([Description(user, {"town": "Timbuktu"})])
    trained = write.position
    with store.transaction() as write:
        assert write.forget(user)
        assert not write.forget("nobody")

    assert store.users.history(user) == (write.position, [], [], {}, write.position)
    assert [batch.fingerprints.tolist() for batch in store.users.changed(trained)] == [[fingerprint(user)]]
    assert list(store.snapshot().data.user_ids) == ["other"]
    traces = repr(every_row(store)).encode()
    if store.database.engine.name == "sqlite":
        store.close()
        traces += Path(store.database.engine.url.database).read_bytes()
    assert b"someone" not in traces
    assert b"Timbuktu" not in traces

    rate(store, ("newcomer", "z", 2), (user, "z", 3))  # one of them takes the freed key
    assert store.users.history("newcomer")[1:] == ([("newcomer", "z", 2, None)], [], {}, 0)
    assert store.users.history(user)[1:] == ([(user, "z", 3, None)], [], {}, write.position)


def test_live_errors_add_up_and_change_nothing(store):
    for version, count, squared_error in [("v1", 2, 1.5), ("v2", 1, 4.0), ("v1", 3, 0.25)]:
        with store.transaction() as write:
            write.record_errors(version, count, squared_error)
    of_first = [each for each in store.live_errors() if each.version == "v1"]  # the hour may turn meanwhile
    assert (sum(each.ratings for each in of_first), sum(each.squared_error for each in of_first)) == (5, 1.75)
    assert store.position() == 0
