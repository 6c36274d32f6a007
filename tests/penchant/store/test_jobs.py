from concurrent.futures import ThreadPoolExecutor

import pytest

from penchant.domain.errors import NotFoundError
from penchant.store.jobs import MAX_ATTEMPTS
from tests.penchant.store.helpers import candidate

EXPIRED = -1


def run_job(store, made, automatic=False):
    store.jobs.enqueue("default", automatic)
    return store.jobs.publish(store.jobs.claim("trainer"), made)


def test_a_job_runs_to_an_active_version(store):
    jobs = store.jobs
    assert jobs.claim("trainer") is None
    queued = jobs.enqueue({"name": "default"})
    assert (queued.job, queued.state, queued.progress) == (1, "queued", 0)
    job = jobs.claim("trainer")
    assert jobs.claim("another") is None
    assert jobs.heartbeat(job, 0.5, "fitting")
    assert jobs.recent() == [job.model_copy(update={"progress": 0.5, "stage": "fitting"})]

    assert jobs.publish(job, candidate()).active

    done = jobs.get(1)
    assert (done.state, done.progress, done.version, done.error) == ("succeeded", 1, "v1", None)
    assert done.created <= done.started <= done.finished
    assert jobs.publish(job, candidate()) is None
    assert jobs.cancel(1) == done
    assert (store.status().active_version, store.position()) == ("v1", 0)


def test_only_an_equal_queued_job_is_joined(store):
    jobs = store.jobs
    assert jobs.enqueue({"a": 1, "b": 2}, automatic=True).automatic
    assert not jobs.enqueue({"b": 2, "a": 1}).automatic
    assert not jobs.enqueue({"a": 1, "b": 2}, automatic=True).automatic
    assert jobs.enqueue("paper").job == 2
    assert jobs.claim("trainer").job == 1
    assert jobs.enqueue({"a": 1, "b": 2}).job == 3
    assert jobs.count_by_state() == {"queued": 2, "running": 1}


def test_a_lost_lease_can_do_nothing(store):
    jobs = store.jobs
    jobs.enqueue("default")
    lost = jobs.claim("trainer", EXPIRED)
    taken = jobs.claim("trainer")
    assert not jobs.heartbeat(lost, 0.5, "fitting")
    assert jobs.publish(lost, candidate()) is None
    jobs.fail(lost, "too late")
    assert (jobs.get(1), store.versions.all()) == (taken, [])


def test_a_heartbeat_renews_the_lease(store):
    store.jobs.enqueue("default")
    assert store.jobs.heartbeat(store.jobs.claim("slow", EXPIRED), 0.1, None)
    assert store.jobs.claim("another") is None


def test_retries_are_bounded(store):
    jobs = store.jobs
    jobs.enqueue("kills its trainer")
    jobs.enqueue("default")
    for attempt in range(1, MAX_ATTEMPTS + 1):
        assert jobs.claim("trainer").attempts == attempt
        jobs.release("another")
        assert jobs.get(1).state == "running"
        jobs.release("trainer")
    assert jobs.claim("trainer").job == 2
    assert jobs.get(1).state == "failed"
    assert f"{MAX_ATTEMPTS} times" in jobs.get(1).error


def test_being_told_to_stop_uses_no_attempt_and_voids_the_lease(store):
    jobs = store.jobs
    jobs.enqueue("default")
    stopped = jobs.claim("trainer")
    jobs.release("trainer", was_told_to_stop=True)
    assert jobs.claim("another").attempts == 1
    assert jobs.publish(stopped, candidate()) is None


def test_two_trainers_that_find_a_retrain_due_make_one_job(store):
    store.jobs.enqueue("default", automatic=True)
    running = store.jobs.claim("trainer")
    assert store.jobs.enqueue("default", automatic=True) == running


def test_a_cancelled_job_publishes_nothing(store):
    jobs = store.jobs
    jobs.enqueue("one")
    jobs.enqueue("two")
    running = jobs.claim("trainer")
    assert [jobs.cancel(job).state for job in (1, 2)] == ["cancelled", "cancelled"]
    assert not jobs.heartbeat(running, 0.5, "fitting")
    assert jobs.publish(running, candidate()) is jobs.claim("trainer") is store.versions.active() is None


def test_failure_and_rejection_leave_the_active_version(store):
    store.versions.publish(candidate())
    assert run_job(store, candidate(rejected="worse")).state == "rejected"
    store.jobs.enqueue("default")
    store.jobs.fail(store.jobs.claim("trainer"), "diverged\0\ud800")
    ends = [(job.state, job.version, job.error) for job in store.jobs.recent()]
    assert ends == [("failed", None, "diverged?"), ("rejected", "v2", "worse")]
    assert store.versions.active().version == "v1"


def test_an_older_snapshot_does_not_replace_a_newer(store):
    store.versions.publish(candidate(position=10))
    assert not run_job(store, candidate(position=9)).active
    assert run_job(store, candidate(position=10)).active


def test_the_hold_stops_automatic_jobs_until_a_retrain_is_asked_for(store):
    store.versions.publish(candidate())
    assert run_job(store, candidate(), automatic=True).active
    store.versions.activate("v1")
    assert not run_job(store, candidate(), automatic=True).active
    assert run_job(store, candidate()).active
    assert run_job(store, candidate(), automatic=True).active


def test_each_job_goes_to_one_trainer(store):
    for recipe in range(4):
        store.jobs.enqueue(recipe)
    with ThreadPoolExecutor(8) as pool:
        claimed = [job.job for job in pool.map(store.jobs.claim, "abcdefgh") if job]
    assert sorted(claimed) == [1, 2, 3, 4]


def test_an_unknown_job_is_not_found(store):
    for job in (1, -1, 10**30):
        with pytest.raises(NotFoundError):
            store.jobs.cancel(job)
