import pytest

from penchant.domain.errors import InputError, NotFoundError
from penchant.store import versions
from tests.penchant.store.helpers import REPORT, candidate, rate


def names(store):
    return [each.version for each in store.versions.all()]


def test_a_version_comes_back_as_it_was_published(store):
    published = store.versions.publish(candidate(position=7))
    assert published == store.versions.active() == store.versions.get("v1")
    shown = published.model_dump()
    assert shown | REPORT.model_dump() == shown
    assert (published.artifact, published.position, published.recipe_document) == candidate(position=7)[:3]


def test_a_rollback_holds_until_it_is_lifted_or_an_operator_trains(store):
    for made in (candidate(), candidate(), candidate(rejected="worse")):
        store.versions.publish(made)
    store.versions.activate("v2")
    assert not store.status().held
    for lift in (store.versions.lift_hold, lambda: store.versions.publish(candidate())):
        assert store.versions.activate("v1").active
        assert store.status()[4:] == ("v1", True)
        lift()
        assert not store.status().held
    assert [each.state for each in store.versions.all()] == ["active", "rejected", "inactive", "inactive"]


def test_a_rejected_or_unknown_version_cannot_be_activated(store):
    store.versions.publish(candidate(rejected="worse than the baseline"))
    with pytest.raises(InputError, match="worse than the baseline"):
        store.versions.activate("v1")
    for name in ("v2", "", "1", "v01", "v-1", "v²", "v" + "9" * 5000, "v1\0"):
        with pytest.raises(NotFoundError):
            store.versions.activate(name)
    assert store.status().active_version is None


def test_pruning_keeps_the_last_five_and_the_active_one(store):
    for number in range(1, 15):
        store.versions.publish(candidate(artifact=f"a{number}", rejected="worse" if number > 8 else None))
    store.versions.activate("v2")
    assert store.versions.prune() == ["a9", "a3", "a1"]
    assert names(store) == [f"v{number}" for number in (14, 13, 12, 11, 10, 8, 7, 6, 5, 4, 2)]


def test_old_versions_go_and_their_names_are_not_used_again(store, monkeypatch):
    for artifact in "abc":
        store.versions.publish(candidate(artifact=artifact))
    store.versions.activate("v1")
    monkeypatch.setattr(versions, "KEPT_SECONDS", -1)
    assert store.versions.prune() == ["c", "b"]
    store.versions.publish(candidate())
    assert names(store) == ["v4", "v1"]


def test_a_forgotten_users_fingerprint_stays_while_a_version_may_hold_them(store, monkeypatch):
    trained = rate(store, ("a", "x", 1))
    with store.transaction() as write:
        write.forget("a")

    def marked_after_pruning():
        store.versions.prune()
        return store.users.history("a").forgotten > 0

    assert marked_after_pruning()  # a training that began before may yet publish
    store.versions.publish(candidate(trained))
    monkeypatch.setattr(versions, "KEPT_SECONDS", -1)
    assert marked_after_pruning()
    store.versions.publish(candidate(write.position))
    assert not marked_after_pruning()
