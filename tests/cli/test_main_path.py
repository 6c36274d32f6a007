"""The real command and a real server, from a file to a retrained model."""

import csv
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from penchant_trainer.synthetic import plant
from tests.datasets import write_ratings
from tests.processes import Running, eventually, free_port, penchant, penchant_json, serving


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def drive(file, user, item):
    stored = penchant_json("import", file)["stored"]
    first = penchant_json("train")
    assert (first["version"], first["active"], first["ratings"]) == ("v1", True, stored)
    assert first["rmse"] < first["baseline_rmse"]

    with serving() as server, ThreadPoolExecutor(1) as pool:
        prediction = server.get("/v1/predictions", user=user, item=item)
        assert (prediction["basis"], prediction["model"]) == ("personal", "v1")

        def top():
            return [entry["item"] for entry in server.get("/v1/recommendations", user=user)["items"]]

        liked = top()
        assert len(set(liked)) == 10
        ratings = [{"user": user, "item": each, "rating": 5} for each in liked]
        assert server.client.post("/v1/ratings", json=ratings).json()["stored"] == 10
        assert not set(top()) & set(liked)

        def read_through_the_swap():
            versions = []
            while "v2" not in versions and not gave_up.wait(0.02):
                versions.append(server.get("/v1/predictions", user=user, item=item)["model"])
            return versions

        gave_up = threading.Event()
        reads = pool.submit(read_through_the_swap)
        try:
            accepted = server.client.post("/v1/admin/retrain")
            assert accepted.status_code == 202
            job = server.finished_job(accepted.json()["job"])
            assert (job["state"], job["version"]) == ("succeeded", "v2"), job
            assert set(reads.result(120)) == {"v1", "v2"}
        finally:
            gave_up.set()
        assert server.get("/v1/admin/models")["models"][0]["ratings"] == stored + 10
        assert not set(top()) & set(liked)


def test_import_train_serve_rate_retrain(tmp_path):
    drive(write_ratings(tmp_path / "ratings.csv", plant(200, 150, 8000).ratings), user="7", item="3")


@pytest.mark.slow
@pytest.mark.parametrize("file", ["cil/data_train.csv.gz", "ml-latest-small/ratings.csv"])
def test_the_main_path_on_real_ratings(public_data, file):
    drive(public_data / file, user="44", item="1")


@pytest.mark.parametrize("choice", [["--model", "gibbs"], pytest.param([], marks=pytest.mark.slow)])
def test_served_predictions_equal_evaluated_ones(tmp_path, choice):
    table = plant(120, 80, 3000).ratings
    order = np.random.default_rng(0).permutation(len(table.events))
    train = write_ratings(tmp_path / "train.csv", replace(table, events=table.events.take(order[40:])))
    test = write_ratings(tmp_path / "test.csv", replace(table, events=table.events.take(order[:40])))
    with test.open("a") as file:
        file.write("stranger,1,3,1650000000\n1,unheard-of,3,1650000000\n")
    penchant("evaluate", train, "--test", test, "--predictions", "evaluated.csv", *choice)
    penchant("import", train)
    penchant("train", *choice)
    with (tmp_path / "evaluated.csv").open() as evaluated, test.open() as asked, serving("--no-trainer") as server:
        expected = [float(row["rating"]) for row in csv.DictReader(evaluated)]
        served = [
            server.get("/v1/predictions", user=row["user"], item=row["item"], time=row["time"])["rating"]
            for row in csv.DictReader(asked)
        ]
    np.testing.assert_allclose(served, expected, atol=1e-5)


@pytest.mark.slow
def test_the_demos_curl_lines_work_and_the_users_store_is_untouched(home):
    with Running("demo", "--port", free_port()) as demo:
        eventually(lambda: demo.is_running() and "Ctrl-C" in demo.output())
        assert "synthetic" in demo.output()
        lines = [line for line in demo.output().splitlines() if line.startswith("curl ")]
        answers = [
            subprocess.run(f"{line} --fail", shell=True, check=True, capture_output=True).stdout for line in lines
        ]
    assert b'"because"' in answers[3]
    assert not home.exists()
