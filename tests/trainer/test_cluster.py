"""Training on a real Dask scheduler and worker processes."""

import os
import pickle
import signal
from dataclasses import replace

import numpy as np
import pytest
from distributed import Event

from penchant.artifacts.codec import encode
from penchant.domain.errors import ClusterError, InputError
from penchant_trainer import evaluation, fitting, library, pipeline, placing
from penchant_trainer.cluster import crew
from penchant_trainer.cluster.parcel import Parcel
from penchant_trainer.models import MODELS, configure
from penchant_trainer.recipe import Member, Recipe
from penchant_trainer.run import Run
from penchant_trainer.splits import Folds
from penchant_trainer.synthetic import plant
from tests.clusters import DaskCluster
from tests.datasets import dataset, write_ratings
from tests.processes import Running, eventually, free_port, penchant, penchant_json, serving
from tests.serving import fill, train

PLANTED = plant(2000, 600, 200_000)
DATA = PLANTED.dataset()
GIBBS = configure("gibbs", {"rank": 6, "iterations": 8})
ENDLESS = Recipe.of(Member.of("funk-svd", {"iterations": 100_000}))
slow = pytest.mark.slow


class Stop(Exception):
    pass


@pytest.fixture(scope="module")
def two_workers():
    with DaskCluster(2) as dask:
        yield dask


@pytest.fixture
def own():
    """A cluster that the test may break."""
    with DaskCluster(2) as dask:
        yield dask


def fit_on(dask, model, data=DATA, watcher=lambda stage, done: None):
    with Run(watcher=watcher).on_cluster(dask.address) as run:
        return fitting.fit_model(model, data, run)


def once_past(share, act):
    """Return a watcher that acts once, when that share is done."""
    pending = [act]
    return lambda _, done: done >= share and pending and pending.pop()()


def assert_same(ours, theirs):
    def content(value):
        return encode(value, lambda array: array.tobytes())

    assert content(ours) == content(theirs)


def test_a_parcel_arrives_aligned_and_as_writable_as_it_left():
    frozen = np.arange(7.0)
    frozen.flags.writeable = False
    sent, buffers = [np.arange(3, dtype=np.int8), frozen, np.ones((4, 16), np.float32), np.empty(0)], []
    head = pickle.dumps(Parcel(sent), 5, buffer_callback=buffers.append)
    arrived = pickle.loads(head, buffers=[memoryview(b"?" + each.raw())[1:] for each in buffers]).open()
    for before, after in zip(sent, arrived, strict=True):
        np.testing.assert_array_equal(after, before, strict=True)
        assert after.flags.writeable == before.flags.writeable
        assert after.size == 0 or after.ctypes.data % 64 == 0


@slow
@pytest.mark.parametrize(
    "model", [GIBBS, *(configure(name, {"rank": rank}) for name, rank in [("als", 5), ("als-bias", 40)])], ids=str
)
def test_a_sharded_fit_is_the_local_one_and_each_worker_holds_half(two_workers, model):
    held = []
    sharded = fit_on(two_workers, model, watcher=once_past(0.5, lambda: held.extend(two_workers.entries_held())))
    assert_same(sharded, fitting.fit_model(model, DATA, Run()))
    assert sum(held) == 2 * len(DATA.ratings)  # by user and by item
    assert held == pytest.approx([len(DATA.ratings)] * 2, rel=0.2)
    eventually(two_workers.is_idle)


def test_the_models_that_shard_are_the_documented_ones():
    assert {name for name in MODELS if configure(name, {}).shards} == {"gibbs", "als", "als-bias"}


@slow
@pytest.mark.parametrize("shard_from", [0, placing.SHARD_FROM], ids=["sharded", "as tasks"])
def test_a_version_is_the_same_on_a_cluster(two_workers, monkeypatch, shard_from):
    monkeypatch.setattr(placing, "SHARD_FROM", shard_from)
    recipe = Recipe.of(Member.of("gibbs", {"iterations": 6}), Member.of("funk-svd", {"iterations": 3}))
    data = replace(DATA, interactions=plant(2000, 600, 5000, seed=1).dataset().ratings)
    held = {}

    def watch(stage, _):
        held[stage] = max(held.get(stage, 0), min(two_workers.entries_held()))

    with Run(watcher=lambda *at: "tuning" in at[0] or watch(*at)).on_cluster(two_workers.address) as run:
        recommender, report = pipeline.build(recipe, data, run)
    local, local_report = pipeline.build(recipe, data, Run())
    assert_same(recommender, local)
    assert [member.curve for member in report.members] == [member.curve for member in local_report.members]
    assert held["ranker, final fit"] > 0
    assert bool(held.get("final fit, gibbs")) == (shard_from == 0)


@slow
@pytest.mark.parametrize("rows", [[("a", "x", 3)], [("a", "x", 3), ("b", "y", 5), ("b", "x", 1)]], ids=len)
def test_fewer_ratings_than_workers_are_no_trouble(two_workers, rows):
    assert_same(fit_on(two_workers, GIBBS, dataset(rows)), fitting.fit_model(GIBBS, dataset(rows), Run()))


@slow
def test_folds_and_grid_points_are_tasks_for_both_workers(two_workers, tmp_path):
    ratings = write_ratings(tmp_path / "ratings.csv", PLANTED.ratings)
    command = "tune", ratings, "--model", "als", "--grid", "rank=2,4", "--folds", 3
    before = two_workers.tasks_done()
    results = penchant_json(*command, "--cluster", two_workers.address)["results"]
    done = np.subtract(two_workers.tasks_done(), before)
    assert (done.sum(), done.min() > 0) == (6, True)
    assert [each["rmse"] for each in results] == [each["rmse"] for each in penchant_json(*command)["results"]]


@slow
def test_what_a_task_refuses_is_refused_here(two_workers):
    with pytest.raises(InputError, match="attributes"):
        library.fit(dataset([("a", "x", 3)]), "content", cluster=two_workers.address)


@slow
def test_tasks_end_when_their_job_is_given_up(two_workers):
    def watch(*_):
        if all(two_workers.client.run(lambda dask_worker: dask_worker.active_threads).values()):
            raise Stop

    with pytest.raises(Stop), Run(watcher=watch).on_cluster(two_workers.address) as run:
        evaluation.evaluate([ENDLESS], Folds(DATA, 4, "random", 0), run)
    eventually(two_workers.is_idle)


@slow
def test_a_sharded_fit_that_waits_for_busy_workers_can_be_given_up(two_workers):
    release, busy, told = Event(client=two_workers.client), [], []

    def watch(_, done):
        if done > 0.3 and not busy:
            for worker in two_workers.client.nthreads():
                busy.append(two_workers.client.submit(release.wait, workers=[worker], pure=False, priority=9))
            eventually(lambda: all(two_workers.client.run(lambda dask_worker: dask_worker.active_threads).values()))
        told.append(done)
        if busy and told[-4:] == [done] * 4:  # no sweep has ended between them
            raise Stop

    try:
        with pytest.raises(Stop):
            fit_on(two_workers, GIBBS, watcher=watch)
    finally:
        release.set()
    two_workers.client.gather(busy)
    busy.clear()
    eventually(two_workers.is_idle)


@slow
def test_workers_may_die_and_join_in_the_middle_of_a_fit(own):
    held = []

    def replace_all():
        own.workers[1].process.kill()
        eventually(lambda: not own.client.nthreads())
        own.add_workers(2)

    acts = {0.2: own.workers[0].process.kill, 0.5: replace_all, 0.8: lambda: held.extend(own.entries_held())}
    watchers = [once_past(*each) for each in acts.items()]
    sharded = fit_on(own, GIBBS, watcher=lambda *at: [watch(*at) for watch in watchers])
    assert_same(sharded, fitting.fit_model(GIBBS, DATA, Run()))
    assert held == pytest.approx([len(DATA.ratings)] * 2, rel=0.2)


@slow
def test_a_worker_that_falls_silent_is_given_up():
    with DaskCluster(2, DASK_DISTRIBUTED__SCHEDULER__WORKER_TTL="5s") as dask:
        silent = dask.workers[1].process
        try:
            sharded = fit_on(dask, GIBBS, watcher=once_past(0.5, lambda: os.kill(silent.pid, signal.SIGSTOP)))
        finally:
            silent.kill()
    assert_same(sharded, fitting.fit_model(GIBBS, DATA, Run()))


@slow
def test_a_worker_that_stays_paused_for_its_memory_is_left_out(own, monkeypatch):
    monkeypatch.setattr(crew, "PAUSE_SECONDS", 1)
    first, second = own.client.nthreads()

    def pause(worker):
        own.client.run(lambda dask_worker: setattr(dask_worker.memory_manager, "memory_limit", 1), workers=[worker])
        eventually(lambda: own.client.scheduler_info(-1)["workers"][worker]["status"] == "paused")

    assert_same(fit_on(own, GIBBS, watcher=once_past(0.5, lambda: pause(first))), fitting.fit_model(GIBBS, DATA, Run()))
    pause(second)
    monkeypatch.setattr(crew, "WORKER_SECONDS", 1)
    with pytest.raises(ClusterError, match="paused them for lack of memory"):
        fit_on(own, GIBBS)


@slow
@pytest.mark.parametrize("end", ["interrupted", "scheduler stopped"])
def test_a_command_that_cannot_finish_ends_with_no_traceback(own, tmp_path, end):
    ratings = write_ratings(tmp_path / "ratings.csv", PLANTED.ratings)
    endless = "--test", ratings, "--model", "gibbs", "--param", "iterations=100000"
    with Running("evaluate", ratings, *endless, "--cluster", own.address) as command:
        eventually(lambda: command.is_running() and min(own.tasks_done()) > 200)
        own.client.close()
        command.process.send_signal(signal.SIGINT) if end == "interrupted" else own.scheduler.process.terminate()
        assert command.process.wait(120) == 1
        assert "Traceback" not in command.output()
        assert ("Aborted!" if end == "interrupted" else "cannot reach the Dask scheduler") in command.output()


@slow
def test_a_killed_workers_tasks_are_done_by_another(own):
    recipes, folds = [Recipe.of(Member.of("funk-svd", {"iterations": 60}))], Folds(DATA, 6, "random", 0)
    with Run(watcher=once_past(0.1, own.workers[0].process.kill)).on_cluster(own.address) as run:
        [result] = evaluation.evaluate(recipes, folds, run)
    assert result.rmse == evaluation.evaluate(recipes, folds, Run())[0].rmse


@slow
def test_a_cluster_with_no_worker_or_another_release_is_refused(monkeypatch, tmp_path):
    monkeypatch.setattr(crew, "WORKER_SECONDS", 1)
    (older := tmp_path / "penchant-0.0.1.dist-info").mkdir()
    (older / "METADATA").write_text("Name: penchant\nVersion: 0.0.1\n")
    with DaskCluster(0) as dask:
        with pytest.raises(ClusterError, match="has had no worker"):
            fit_on(dask, GIBBS)
        dask.add_workers(1, PYTHONPATH=str(tmp_path))
        with pytest.raises(ClusterError, match=r"has Penchant 0\.0\.1"):
            fit_on(dask, GIBBS)


@slow
@pytest.mark.parametrize(
    ("command", "address"),
    [("train", "tcp://127.0.0.1:{}"), ("train", "tls://127.0.0.1:{}"), ("trainer", "nonsense://{}")],
)
def test_an_unreachable_scheduler_is_one_clear_line(settings, command, address):
    address = address.format(free_port())
    result = penchant(command, "--cluster", address, check=False)
    assert result.returncode == 1
    assert result.stderr.splitlines()[-1].strip().startswith(f"Error: cannot reach the Dask scheduler at {address}")


@slow
def test_a_lost_scheduler_fails_the_job_and_the_active_model_serves_on(own, settings):
    fill(settings)
    train(settings)
    with serving("--no-trainer") as server, Running("trainer", "--cluster", own.address) as trainer:
        assert server.finished_job(server.post("/v1/admin/retrain")["job"])["state"] == "succeeded"
        assert sum(own.tasks_done()) > 0
        job = server.post("/v1/admin/retrain", {"recipe": "default"})["job"]
        eventually(lambda: any(own.client.run(lambda dask_worker: dask_worker.active_threads).values()))
        own.client.close()
        own.scheduler.process.kill()
        assert f"cannot reach the Dask scheduler at {own.address}" in server.finished_job(job)["error"]
        assert server.get("/v1/recommendations", user=1)["model"] == "v2"
        assert trainer.is_running()


@slow
def test_the_trainer_beside_a_server_gives_each_job_the_cause(settings, monkeypatch):
    fill(settings)
    monkeypatch.setenv("PENCHANT_CLUSTER", "nonsense://address")
    assert penchant_json("train", "--model", "als", "--cluster", "")["version"] == "v1"
    with serving() as server:
        job = server.finished_job(server.post("/v1/admin/retrain")["job"])
    assert "cannot reach the Dask scheduler" in job["error"]
