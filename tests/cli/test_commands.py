"""train, evaluate, tune and the small commands, run in this process."""

import csv
import json

import numpy as np
import pytest
from click.testing import CliRunner

from penchant_cli.main import penchant as command
from penchant_trainer.synthetic import plant
from tests.datasets import write_ratings
from tests.processes import penchant, penchant_json

PLANTED = plant(100, 60, 3000)


@pytest.fixture
def ratings(tmp_path):
    return write_ratings(tmp_path / "ratings.csv", PLANTED.ratings)


def run(*arguments):
    result = CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout) if "--json" in arguments else result.stdout


def test_training_ends_with_a_table_beside_the_baseline(ratings):
    run("import", ratings)
    table = run("train", "--model", "als", "--model", "als-bias", "--param", "rank=3")
    assert [line.split()[0] for line in table.splitlines()[2:6]] == ["mean", "als", "als-bias", "blend"]
    (version,) = run("models", "list", "--json")["models"]
    assert [member["parameters"]["rank"] for member in version["members"]] == [3, 3]


def test_an_older_version_can_be_activated(ratings):
    run("import", ratings)
    for _ in range(2):
        run("train", "--model", "als-bias")
    assert "will not replace it" in run("models", "activate", "v1")
    assert [version["active"] for version in run("models", "list", "--json")["models"]] == [False, True]


def test_cross_validation_writes_each_rows_prediction_in_the_files_order(ratings, tmp_path, home):
    header, *rows = ratings.read_text().splitlines()
    ratings.write_text("\n".join([header, *reversed(rows)]))
    result = run("evaluate", ratings, "--model", "als-bias", "--predictions", tmp_path / "out.csv", "--json")
    with (tmp_path / "out.csv").open() as file:
        predicted = np.array([float(row["rating"]) for row in csv.DictReader(file)])
    errors = predicted[::-1] - PLANTED.ratings.events.values
    assert np.sqrt(np.mean(errors**2)) == pytest.approx(result["rmse"], abs=0.002)
    assert PLANTED.best_rmse() < result["rmse"] < PLANTED.ratings.events.values.std()
    assert not home.exists()


def test_models_are_compared_on_the_same_folds(ratings):
    both = run("evaluate", ratings, "--model", "als", "--model", "als-bias", "--split", "time", "--json")
    alone = run("evaluate", ratings, "--model", "als", "--split", "time", "--json")
    assert [each["model"] for each in both["results"]] == ["als", "als-bias"]
    assert both["results"][0]["rmse"] == alone["rmse"]


def test_ranking_is_measured_beside_popularity(ratings):
    ranking = run("evaluate", ratings, "--model", "als-bias", "--folds", 2, "--ranking", "--json")["ranking"]
    assert ranking["ndcg"] > ranking["popularity"]["ndcg"] > 0


def test_an_item_file_reaches_the_model(ratings, tmp_path):
    items = tmp_path / "items.txt"
    items.write_text("".join(f"{item.id}\t{item.attributes['genres'][0]}\n" for item in PLANTED.items))
    result = run("evaluate", ratings, "--model", "content", "--items", items, "--items-columns", "item,genre", "--json")
    assert result["rmse"] < PLANTED.ratings.events.values.std()


def test_tuning_writes_the_best_as_a_recipe_that_trains(ratings, tmp_path):
    best = tmp_path / "best.toml"
    tuned = run("tune", ratings, "--model", "als-bias", "--grid", "rank=0,4", "iterations=1,9", "--out", best, "--json")
    assert len(tuned["results"]) == 4
    run("import", ratings)
    (member,) = run("train", "--recipe", best, "--json")["members"]
    assert member["parameters"] == tuned["parameters"]
    assert (member["parameters"]["rank"], member["parameters"]["iterations"]) == (4, 9)


def test_the_scale_may_be_negative_and_keys_are_kept_private(home):
    assert run("scale", "-10", "10") == run("scale") == "-10 to 10\n"
    assert run("keys", "--json") == run("keys", "--json")
    assert {path.stat().st_mode & 0o777 for path in home.glob("*.key")} == {0o600}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["train"], "no ratings to learn from"),
        (["train", "--model", "gibs"], "unknown model 'gibs'"),
        (["train", "--model", "als", "--param", "rank=many"], "als: rank: "),
        (["train", "--param", "rank"], "NAME=VALUE"),
        (["models", "activate", "v9"], "no version 'v9'"),
    ],
)
def test_bad_input_ends_with_one_message(arguments, cause):
    result = penchant(*arguments, check=False)
    assert (result.returncode > 0, result.stdout) == (True, "")
    assert cause in result.stderr.splitlines()[-1]


@pytest.mark.slow
def test_newly_compiled_kernels_give_the_same_bits_as_cached_ones(ratings, tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "kernels"))
    command = "evaluate", ratings, "--folds", 2, "--model", "gibbs", "--model", "als-bias", "--param", "rank=30"
    compiled, cached = ([each["rmse"] for each in penchant_json(*command)["results"]] for _ in range(2))
    assert compiled == cached
