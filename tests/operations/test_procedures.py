"""What an operator does to a running service: forget a user, roll back, back up and move."""

from itertools import count

import pytest

from penchant.artifacts import open_artifacts
from tests.databases import fresh_database
from tests.operations.helpers import (
    client_of_each_worker,
    listed,
    rate,
    read,
    repeating,
    thaw,
    trainer_frozen_at,
    version_of,
)
from tests.processes import eventually, penchant, penchant_json, serving

pytestmark = pytest.mark.slow


def test_a_user_stays_forgotten_through_a_running_retrain_a_rollback_and_a_restart(trained, store):
    def is_stranger(client, version):
        answer = read(client, "recommendations", user="8")
        return (answer["model"], answer["basis"], listed(client, "8")) == (
            version,
            "new_user",
            listed(client, "nobody"),
        )

    with serving("--workers", 2, "--no-trainer") as server:
        server.post("/v1/admin/retrain")
        with trainer_frozen_at("final fit") as trainer, client_of_each_worker(server, 2) as clients:
            assert not any(is_stranger(client, "v1") for client in clients)
            server.client.delete("/v1/users?user=8").raise_for_status()
            eventually(lambda: all(is_stranger(client, "v1") for client in clients))

            thaw(trainer)
            eventually(lambda: [version_of(client) for client in clients] == ["v2", "v2"])
            assert all(is_stranger(client, "v2") for client in clients)

            server.post("/v1/admin/models/v1/activate")
            eventually(lambda: [version_of(client) for client in clients] == ["v1", "v1"])
            assert all(is_stranger(client, "v1") for client in clients)

    with serving() as server:
        assert is_stranger(server.client, "v1")
        assert server.get("/v1/ratings", user=8)["ratings"] == []
        server.finished_job(server.post("/v1/admin/retrain")["job"])

    def holds_them(version):
        artifact = open_artifacts(trained).load(version.artifact, store.identity, store.position())
        return artifact.recommender.user_ids.find("8") >= 0

    assert {each.version: holds_them(each) for each in store.versions.all()} == {"v1": True, "v2": True, "v3": False}


def test_a_rollback_holds_automatic_retraining_until_the_hold_is_lifted(trained, monkeypatch):
    monkeypatch.setenv("PENCHANT_RETRAIN_AFTER", "3")
    jobs = count(1)

    def provoke_a_retrain():
        job = next(jobs)
        server.post("/v1/ratings", [{"user": f"new {job}", "item": item, "rating": 3} for item in (1, 2, 3)])
        eventually(lambda: server.answers(f"/v1/admin/jobs/{job}"))
        assert server.finished_job(job)["automatic"]
        models = server.get("/v1/admin/models")
        return [version["state"] for version in models["models"]], models["held"]

    with serving() as server:
        assert provoke_a_retrain() == (["active", "inactive"], False)

        penchant("models", "activate", "v1")
        assert provoke_a_retrain() == (["inactive", "inactive", "active"], True)
        eventually(lambda: version_of(server.client) == "v1")

        server.client.delete("/v1/admin/hold").raise_for_status()
        assert provoke_a_retrain() == (["active", "inactive", "inactive", "inactive"], False)
        eventually(lambda: version_of(server.client) == "v4")


def test_a_backup_of_a_busy_service_serves_and_retrains_on_postgres(trained, tmp_path, monkeypatch):
    file, acknowledged = tmp_path / "backup.zip", []

    def write():
        rate(server.client, f"user {len(acknowledged)}", 1).raise_for_status()
        acknowledged.append(None)

    with fresh_database("postgres", tmp_path) as target:
        with serving("--no-trainer") as server:
            server.client.delete("/v1/users?user=8").raise_for_status()
            rate(server.client, "9", listed(server.client, "9")[0]).raise_for_status()
            lists = {user: listed(server.client, user) for user in ("7", "8", "9")}
            with repeating(write):
                before = eventually(lambda: len(acknowledged))
                ratings = penchant_json("backup", file)["ratings"]

        monkeypatch.setenv("PENCHANT_HOME", str(tmp_path / "elsewhere"))
        monkeypatch.setenv("PENCHANT_DATABASE_URL", target)
        with serving(ready=False) as server:  # already running on the empty store, as after `docker compose up`
            eventually(lambda: server.logged("waiting for jobs"))
            penchant("restore", file)
            eventually(lambda: version_of(server.client) == "v1")
            assert {user: listed(server.client, user) for user in lists} == lists
            kept = [bool(server.get("/v1/ratings", user=f"user {n}")["ratings"]) for n in range(len(acknowledged))]
            assert all(kept[:before])
            assert kept == sorted(kept, reverse=True)  # the backup is of one moment

            assert server.finished_job(server.post("/v1/admin/retrain")["job"])["version"] == "v2"
            assert server.get("/v1/admin/models")["models"][0]["ratings"] == ratings
            eventually(lambda: version_of(server.client) == "v2")
