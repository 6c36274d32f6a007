import numpy as np

from penchant.domain.records import Description, Event
from penchant.store import touches
from penchant.store.users import fingerprint
from tests.penchant.store.helpers import every_row, rate


def changed(store, after):
    return {mark for batch in store.users.changed(after) for mark in batch.fingerprints.tolist()}


def test_who_changed_is_told_exactly_before_and_after_touches_settle(store, monkeypatch):
    monkeypatch.setattr(touches, "SETTLED_EVERY", 7)
    rng, last, waiting = np.random.default_rng(0), {}, []
    for step in range(40):
        user, before = str(rng.integers(6)), store.position()
        with store.transaction() as write:
            write.rate([Event(user, "x", 1 + step / 10, None)])
        last[user] = write.position
        if step % 3 == 0:  # these change the user's own row, or free its key for another
            with store.transaction() as write:
                write.forget(user) if step % 2 else write.describe_users([Description(user, {"step": step})])
            last[user] = write.position

        for after in (max(before - 9, 0), before, write.position - 1, write.position):
            assert changed(store, after) == {fingerprint(user) for user in last if last[user] > after}
        waiting.append(len(every_row(store)["touches"]))
    assert 1 < max(waiting) < 7


def test_touches_settle_whichever_kind_of_write_brings_the_turn(store, monkeypatch):
    monkeypatch.setattr(touches, "SETTLED_EVERY", 2)
    for step in range(3):
        rate(store, ("a", "x", 1 + step))
        with store.transaction() as write:
            write.describe_items([Description("x", {"step": step})])
    assert every_row(store)["touches"] == []


def test_a_write_of_many_users_settles_at_once(store):
    users = [str(number) for number in range(touches.MANY_USERS + 1)]
    first = rate(store, *((user, "x", 1) for user in users))
    rate(store, *((user, "x", 2) for user in users))
    assert every_row(store)["touches"] == []
    assert changed(store, first) == set(map(fingerprint, users))
