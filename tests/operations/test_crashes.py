"""kill -9, of the API and of the trainer."""

import signal
from contextlib import suppress
from functools import partial
from itertools import count

import httpx
import pytest

from penchant.artifacts import open_artifacts
from penchant.store.jobs import MAX_ATTEMPTS
from tests.operations.helpers import ENDLESS, repeating, thaw, trainer_frozen_at, version_of
from tests.penchant.store.helpers import stored_ratings
from tests.processes import Running, eventually, serving
from tests.serving import QUICK

pytestmark = pytest.mark.slow

KILLS = 50
STAGES = [
    "reading the store",
    "held-out fit",
    "final fit",
    "ranker",
    "the gate",
    "half an artifact",
    "a whole artifact",
    "the open transaction",
]


def test_killing_the_api_under_concurrent_writes_loses_no_acknowledged_rating(store):
    users, acknowledged = count(), []

    def write(client, size):
        user = f"{next(users)} of {size}"
        with suppress(httpx.TransportError):
            ratings = [{"user": user, "item": item, "rating": 1 + item % 5} for item in range(size)]
            client.post("/v1/ratings", json=ratings).raise_for_status()
            acknowledged.append(user)

    for turn in range(KILLS):
        enough = len(acknowledged) + 5 + turn
        with (
            serving("--no-trainer", ready=False) as server,
            repeating(*(partial(write, server.client, size) for size in (1, 1, 1, 5, 200))),
        ):
            eventually(lambda enough=enough: len(acknowledged) >= enough)
            server.process.kill()

    stored = {}
    for user, item, rating, _ in stored_ratings(store):
        stored.setdefault(user, {})[int(item)] = rating
    assert set(acknowledged) <= stored.keys()
    for user, ratings in stored.items():  # also a write that was cut short is there whole, or not at all
        assert ratings == {item: 1 + item % 5 for item in range(int(user.split()[-1]))}
    assert store.position() == sum(map(len, stored.values()))


def test_killing_the_trainer_at_any_stage_leaves_the_old_version_and_the_next_finishes_the_job(trained):
    with serving("--no-trainer") as server:
        for number, stage in enumerate(STAGES, 1):
            job = server.post("/v1/admin/retrain")["job"]
            with trainer_frozen_at(stage) as trainer:
                trainer.process.kill()

            assert server.get("/v1/recommendations", user=1)["model"] == f"v{number}", stage
            assert server.get("/v1/admin/models")["models"][0]["version"] == f"v{number}", stage
            with Running("trainer"):
                ended = server.finished_job(job)
            assert (ended["state"], ended["attempts"], ended["version"]) == ("succeeded", 2, f"v{number + 1}"), stage
            eventually(lambda ended=ended: version_of(server.client) == ended["version"])


def test_a_job_that_keeps_killing_its_trainer_fails_and_a_trainer_that_is_stopped_counts_for_nothing(trained, store):
    job = store.jobs.enqueue(ENDLESS).job
    kills = [(signal.SIGKILL, attempt) for attempt in range(1, MAX_ATTEMPTS + 1)]
    for stop, attempts in [(signal.SIGTERM, 0), (signal.SIGINT, 0), *kills]:
        with Running("trainer") as trainer:
            eventually(lambda trainer=trainer: trainer.is_running() and trainer.logged(f"job {job} started"))
            trainer.process.send_signal(stop)
            assert trainer.process.wait() == (-stop if attempts else 0)
        assert store.jobs.get(job).attempts == attempts

    with Running("trainer"):
        eventually(lambda: store.jobs.get(job).state == "failed")
    assert store.versions.active().version == "v1"


def test_a_stalled_trainer_loses_its_job_to_another_and_stores_nothing_when_it_wakes(trained, store):
    job = store.jobs.enqueue(QUICK.document()).job
    with trainer_frozen_at("a whole artifact") as stalled:
        store.jobs.heartbeat(store.jobs.get(job), 0, None, lease_seconds=-1)  # as if the lease's time had passed
        with Running("trainer"):
            eventually(lambda: store.jobs.get(job).state == "succeeded")
        thaw(stalled)
        eventually(lambda: stalled.logged(f"job {job} was cancelled or taken over"))

    versions = store.versions.all()
    assert [version.version for version in versions] == ["v2", "v1"]
    assert open_artifacts(trained).names() == sorted(version.artifact for version in versions)
