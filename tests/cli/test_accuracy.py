"""What the command promises on the public data sets."""

import csv
import gzip

import pytest

from benchmarks.data import tables
from penchant.files.exports import write_events
from tests.processes import penchant, penchant_json

pytestmark = pytest.mark.slow

# Each is below myFM's, the most accurate public implementation that we know.
GIBBS_TARGETS = {
    "cil": 0.9675,
    "ml-1m": 0.8190,
    "ml-100k": 0.8820,
    "ml-latest-small": 0.8110,
    "movietweetings": 1.4750,
    "book-crossing": 1.6140,
}


@pytest.mark.usefixtures("public_data")
@pytest.mark.parametrize(("name", "target"), GIBBS_TARGETS.items())
def test_gibbs_reaches_its_target_with_default_settings(tmp_path, name, target):
    train, test = tmp_path / "train.csv", tmp_path / "test.csv"
    for path, table in zip((train, test), tables(name), strict=True):
        write_events(path, "rating", [table])
    assert penchant_json("evaluate", train, "--test", test, "--model", "gibbs")["rmse"] <= target


def test_the_sample_submission_becomes_a_valid_one(public_data, tmp_path):
    sample, out = public_data / "cil" / "sampleSubmission.csv.gz", tmp_path / "submission.csv"
    penchant("import", public_data / "cil" / "data_train.csv.gz")
    penchant("train", "--recipe", "paper", "--model", "als-bias")
    penchant("predict", sample, "--out", out)
    with gzip.open(sample, "rt") as asked, out.open() as answered:
        (_, *wanted), (header, *rows) = csv.reader(asked), csv.reader(answered)
    assert header == ["Id", "Prediction"]
    assert [cell for cell, _ in rows] == [cell for cell, _ in wanted]
    ratings = {float(rating) for _, rating in rows}
    assert 1 <= min(ratings) < 3 < 4.5 < max(ratings) <= 5
