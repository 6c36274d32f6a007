"""A damaged artifact, a full disk and a database that restarts."""

import os
import signal
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

import pytest

from penchant.artifacts import open_artifacts
from penchant.settings import Settings
from tests.databases import private_postgres
from tests.operations.helpers import listed, rate, read, thaw, trainer_frozen_at, version_of
from tests.processes import eventually, penchant, serving
from tests.serving import fill, problem, train

pytestmark = pytest.mark.slow


def test_a_damaged_artifact_is_refused_while_running_and_at_start_up(trained):
    artifacts = open_artifacts(trained)
    [good] = artifacts.names()
    with serving("--no-trainer") as server:
        before = read(server.client, "recommendations", user=1)
        job = server.post("/v1/admin/retrain")["job"]
        with trainer_frozen_at("a whole artifact") as trainer:
            [new] = set(artifacts.names()) - {good}
            flip_a_bit(max(artifacts.path(new).glob("*.npy"), key=lambda file: file.stat().st_size))
            thaw(trainer)
            assert server.finished_job(job)["version"] == "v2"
        assert "damaged" in eventually(lambda: server.get("/v1/admin/models")["refused"])
        assert listed(server.client, 1)[:10] == [entry["item"] for entry in before["items"]]
        assert version_of(server.client) == "v1"

    with serving() as server:
        assert version_of(server.client) == "v1"
        assert "penchant_model_refused 1.0" in server.client.get("/metrics").text
        assert "damaged" in penchant("models", "activate", "v2", check=False).stderr

        server.finished_job(server.post("/v1/admin/retrain")["job"])
        eventually(lambda: version_of(server.client) == "v3")


def flip_a_bit(file):
    content = bytearray(file.read_bytes())
    content[-1] ^= 1
    file.chmod(0o644)
    file.write_bytes(content)


@pytest.fixture
def small_disk():
    with tempfile.TemporaryDirectory(prefix="penchant-disk-") as folder:
        if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=96m,mode=1777", "tmpfs", folder]).returncode:
            pytest.skip("needs the right to mount a tmpfs")
        try:
            yield Path(folder)
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def filled(disk):
    ballast = disk / "ballast"
    with ballast.open("wb", buffering=0) as file, suppress(OSError):
        while True:
            file.write(bytes(2**16))
    try:
        yield
    finally:
        ballast.unlink()


def trained_server(*options):
    fill(Settings())
    train(Settings())
    return serving(*options)


def assert_is_put_off(response):
    problem(response, 503)
    assert int(response.headers["retry-after"]) > 0


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_with_a_full_disk_writes_are_put_off_reads_go_on_and_all_recovers(kind, small_disk, monkeypatch):
    monkeypatch.setenv("PENCHANT_HOME", str(small_disk / "home"))
    monkeypatch.setenv("PENCHANT_RETRAIN_AFTER", "0")
    with ExitStack() as stack:
        if kind == "postgres":
            monkeypatch.setenv("PENCHANT_DATABASE_URL", stack.enter_context(private_postgres(small_disk))("start"))
        server = stack.enter_context(trained_server())
        client = server.client
        [trainer] = eventually(lambda: server.logged("waiting for jobs"))
        rate(client, "changed", 1).raise_for_status()
        lists = {user: listed(client, user) for user in ("9", "changed")}

        def write(user):
            return client.post("/v1/ratings", json=[{"user": user, "item": n, "rating": 3} for n in range(1000)])

        with filled(small_disk):
            # Room inside the database's own files lasts a little longer.
            last, refusal = next((n, answer) for n in count() if not (answer := write(f"full {n}")).is_success)
            assert_is_put_off(refusal)
            assert {user: listed(client, user) for user in lists} == lists
            assert (version_of(client), client.get("/metrics").status_code) == ("v1", 200)

        eventually(lambda: write("afterwards").is_success)
        kept = [len(read(client, "ratings", user=f"full {n}")["ratings"]) for n in range(last + 1)]
        assert kept == [1000] * last + [0]
        assert server.finished_job(server.post("/v1/admin/retrain")["job"])["version"] == "v2"
        assert {line["process"] for line in server.logged("job ")} == {trainer["process"]}


def test_with_no_room_for_an_artifact_the_job_fails_and_the_next_succeeds(database_url, small_disk, monkeypatch):
    monkeypatch.setenv("PENCHANT_ARTIFACTS", str(small_disk / "artifacts"))
    with trained_server() as server:
        with filled(small_disk):
            job = server.finished_job(server.post("/v1/admin/retrain")["job"])
        assert (job["state"], version_of(server.client)) == ("failed", "v1")
        assert "No space left" in job["error"]
        assert len(list((small_disk / "artifacts").iterdir())) == 1
        assert server.finished_job(server.post("/v1/admin/retrain")["job"])["version"] == "v2"


def test_through_a_database_restart_memory_answers_what_it_can_and_all_recovers(monkeypatch):
    with private_postgres() as postgres:
        monkeypatch.setenv("PENCHANT_DATABASE_URL", postgres("start"))
        with trained_server("--no-trainer") as server:
            client = server.client
            for user in ("cached", "stale"):
                rate(client, user, 1).raise_for_status()
            lists = {user: listed(client, user) for user in ("9", "cached", "stale")}
            rate(client, "stale", lists.pop("stale")[0]).raise_for_status()
            job = server.post("/v1/admin/retrain")["job"]

            with trainer_frozen_at("final fit") as trainer:
                postgres("stop")
                thaw(trainer)
                eventually(lambda: trainer.logged("waiting for the store"))
                assert_is_put_off(rate(client, "9", lists["9"][0]))
                assert_is_put_off(client.get("/v1/recommendations?user=stale"))
                assert {user: listed(client, user) for user in lists} == lists
                assert version_of(client) == "v1"

                postgres("start")
                assert len(listed(client, "stale")) == len(lists["cached"]) - 1
                assert server.finished_job(job)["state"] == "succeeded"
            rate(client, "9", lists["9"][0]).raise_for_status()
            assert lists["9"][0] not in listed(client, "9")
            eventually(lambda: version_of(client) == "v2")


def test_a_worker_that_dies_while_the_database_is_down_takes_no_other_with_it(monkeypatch):
    with private_postgres() as postgres:
        monkeypatch.setenv("PENCHANT_DATABASE_URL", postgres("start"))
        with trained_server("--no-trainer", "--workers", 2) as server:
            eventually(lambda: len(server.logged("Application startup complete")) == 2)
            postgres("stop")
            os.kill(server.logged("serving v1")[0]["process"], signal.SIGKILL)

            eventually(lambda: server.is_running() and server.logged("waiting for the store"))
            with server.connect() as client:
                assert listed(client, "9")
            postgres("start")
            eventually(lambda: len(server.logged("serving v1")) == 3)
