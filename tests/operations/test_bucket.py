"""Machines that share a database and a bucket, and nothing else."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from penchant.artifacts import bucket, cache, open_artifacts
from penchant.domain.errors import BucketError
from penchant.service import active
from penchant.settings import Settings
from penchant.store import Store, versions
from penchant_cli.archive import restore_backup, write_backup
from tests.buckets import fresh_bucket, private_s3
from tests.databases import fresh_database
from tests.operations.helpers import client_of_each_worker, read, repeating, thaw, trainer_frozen_at, version_of
from tests.processes import Running, eventually, penchant, serving
from tests.serving import Worker, fill, problem, train


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """A function that names the machine on which processes start from then on, and returns its settings."""
    monkeypatch.setenv("PENCHANT_DATABASE_URL", f"sqlite:///{tmp_path}/shared.db")

    def move_to(name):
        monkeypatch.setenv("PENCHANT_HOME", str(tmp_path / name))
        return Settings()

    return move_to


@pytest.fixture
def postgres(machine, tmp_path, monkeypatch):
    with fresh_database("postgres", tmp_path) as url:
        monkeypatch.setenv("PENCHANT_DATABASE_URL", url)
        yield


def cached(settings):
    return {path.name for path in settings.artifact_folder().iterdir()}


def test_a_pruned_version_leaves_the_bucket_and_every_cache(bucket_url, machine, monkeypatch):
    for module, name in [(versions, "KEPT"), (cache, "FRESH_SECONDS"), (active, "TRIM_SECONDS")]:
        monkeypatch.setattr(module, name, 0)
    fill(trainer := machine("trainer"))
    first = train(trainer)
    with Worker(replica := machine("replica")) as api:
        assert cached(replica) == {first.artifact}
        second = train(trainer)
        eventually(lambda: version_of(api) == "v2" and cached(replica) == {second.artifact})
    assert cached(trainer) == set(open_artifacts(trainer).names()) == {second.artifact}


def test_a_backup_takes_the_model_from_the_bucket_and_a_restore_puts_it_in_another(bucket_url, machine, tmp_path):
    fill(trainer := machine("trainer"))
    train(trainer)
    assert write_backup(machine("backup"), tmp_path / "backup.zip", pytest.fail).model
    moved = {"artifacts": f"{bucket_url}-moved", "database_url": f"sqlite:///{tmp_path}/moved.db"}
    assert restore_backup(Settings(home=tmp_path / "restore", **moved), tmp_path / "backup.zip").model
    with Worker(Settings(home=tmp_path / "replica", **moved)) as api:
        assert api.read("predictions", user=1, item=1)["model"] == "v1"


@pytest.mark.slow
def test_a_replica_serves_what_a_trainer_elsewhere_makes_and_its_workers_map_one_copy(s3_url, postgres, machine):
    fill(machine("trainer"))
    penchant("train", "--model", "als-bias")
    with Running("trainer"):
        replica = machine("replica")
        with serving("--no-trainer", "--workers", 2) as server, client_of_each_worker(server, 2) as clients:
            with repeating(*(lambda client=client: read(client, "recommendations", user=1) for client in clients)):
                assert server.finished_job(server.post("/v1/admin/retrain")["job"])["version"] == "v2"
                eventually(lambda: len(server.logged("serving v2")) == 2)
            assert len(server.logged("downloaded")) == 2  # one for each version

            folder = replica.artifact_folder() / server.get("/v1/admin/models")["models"][0]["artifact"]
            for line in server.logged("serving v2"):
                assert files_mapped(line["process"], folder) == {file.stat().st_ino for file in folder.glob("*.npy")}


def files_mapped(pid, folder):
    return {int(line.split()[4]) for line in Path(f"/proc/{pid}/maps").read_text().splitlines() if str(folder) in line}


@pytest.mark.slow
def test_through_an_outage_the_model_serves_errors_are_clear_and_all_recovers(postgres, machine, tmp_path, monkeypatch):
    with private_s3(tmp_path / "s3") as s3:
        url = fresh_bucket(s3("start"), monkeypatch)
        fill(trainer := machine("trainer"))
        train(trainer)
        train(trainer)
        with Store.open(trainer) as store:
            store.jobs.enqueue(store.versions.recipe_to_retrain())
            with trainer_frozen_at("writing the artifact") as uploading:
                machine("replica")
                with (
                    serving("--no-trainer") as server,
                    repeating(lambda: read(server.client, "recommendations", user=1)),
                ):
                    s3("stop")
                    assert url in problem(server.client.post("/v1/admin/models/v1/activate"), 503)
                    for command in (["train"], ["models", "activate", "v1"]):
                        assert f"Error: cannot list {url}" in penchant(*command, check=False).stderr
                    thaw(uploading)
                    eventually(lambda: uploading.logged(f"cannot write to {url}"))
                    s3("start")
                    eventually(lambda: version_of(server.client) == "v3")

                s3("stop")
                job = store.jobs.enqueue(store.versions.recipe_to_retrain()).job
                eventually(lambda: uploading.is_running() and uploading.logged("old artifacts stay"))
                assert store.jobs.get(job).error.startswith(f"cannot list {url}")
            store.versions.activate("v1")  # which only the trainer's machine has

        with serving("--no-trainer") as server:
            assert version_of(server.client) == "v3"
            assert url in server.get("/v1/admin/models")["refused"]
            s3("start")
            eventually(lambda: version_of(server.client) == "v1")
            assert os.environ["AWS_SECRET_ACCESS_KEY"] not in server.output()


@pytest.mark.slow
def test_a_bucket_that_hangs_holds_up_neither_reads_nor_a_rollback_nor_an_upload(machine, tmp_path, monkeypatch):
    with private_s3(tmp_path / "s3") as s3:
        url = fresh_bucket(s3("start"), monkeypatch)
        fill(trainer := machine("trainer"))
        train(trainer)
        train(trainer)
        with Worker(machine("replica")) as api, ThreadPoolExecutor(1) as pool:
            train(trainer)
            eventually(lambda: version_of(api) == "v3")
            s3("freeze")
            api.service.store.versions.activate("v1")  # which the replica starts to download
            stuck = pool.submit(api.post, "/v1/admin/models/v1/activate")
            eventually(api.service.model._refreshing.locked)

            api.write("admin/models/v2/activate")
            assert (api.read("predictions", user=1, item=1)["model"], stuck.done()) == ("v2", False)

            monkeypatch.setattr(bucket, "TIMEOUT_SECONDS", 0.1)
            monkeypatch.setattr(bucket, "SLOWEST_UPLOAD", 10**8)
            (tmp_path / "large").write_bytes(bytes(30_000_000))  # more than a socket's buffers take
            with pytest.raises(BucketError, match="does not answer"):
                bucket.Bucket(url).upload(tmp_path / "large", "folder")

            assert "timeout" in problem(stuck.result(), 503)
            assert (version_of(api), api.read("admin/models")["refused"]) == ("v2", None)
