import json

import numpy as np
import pytest
from click.testing import CliRunner

from penchant.domain.errors import InputError
from penchant.files.events import read_ratings
from penchant.files.options import ReadOptions
from penchant_cli.main import penchant
from penchant_trainer import synthetic
from tests.penchant.files.helpers import rows


def generate(line):
    return CliRunner().invoke(penchant, f"generate {line} --users 300 --items 100", catch_exceptions=False).stdout


@pytest.fixture(autouse=True)
def in_small_pieces(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(synthetic, "PIECE_RATINGS", 1000)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_the_two_files_split_the_planted_ratings(tmp_path, suffix):
    result = json.loads(generate(f"train.{suffix} --ratings 5000 --test test.{suffix} --json"))
    train, test = (rows(read_ratings(tmp_path / f"{name}.{suffix}", ReadOptions())) for name in ("train", "test"))
    assert (len(train), len(test)) == (result["written"], result["test_ratings"]) == (5000, 500)
    planted = synthetic.plant(300, 100, 5500, rank=10)
    events = planted.ratings.events
    named = zip(map(str, events.users + 1), map(str, events.items + 1), events.values, events.times, strict=True)
    is_test = np.array([row in set(test) for row in named])
    assert len({row[:2] for row in train + test}) == 5500
    assert result["best_rmse"] == pytest.approx(
        (planted.generator.least_squared_error(events.take(is_test)) / 500) ** 0.5
    )


def test_it_says_that_the_ratings_are_synthetic():
    best = synthetic.plant(300, 100, 2000, rank=2, noise=1).best_rmse()
    said = generate("a.csv --ratings 2000 --rank 2 --noise 1")
    assert said == f"Wrote 2,000 synthetic ratings to a.csv. The best possible RMSE on a.csv is {best:.4f}.\n"


@pytest.mark.parametrize(
    ("options", "cause"),
    [("--test ./a.csv", "another file"), ("--test-ratings 5", "needs --test"), ("--noise nan", "--noise")],
)
def test_options_that_make_no_sense_are_refused(tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        generate(f"a.csv --ratings 10 {options}")
    assert not (tmp_path / "a.csv").exists()
