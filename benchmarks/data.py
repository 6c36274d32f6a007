"""The public data sets, and the one split that every accuracy figure uses."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from penchant.domain.dataset import Dataset, renumber
from penchant.domain.events import Events, Table
from penchant.domain.scale import infer_scale
from penchant.files.events import read_ratings
from penchant.files.options import ReadOptions

FOLDER = Path(os.environ.get("PENCHANT_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
FILES = {
    "cil": "cil/data_train.csv.gz",
    "ml-1m": "ml-1m/ratings.csv.gz",
    "ml-100k": "ml-100k/u.data",
    "ml-latest-small": "ml-latest-small/ratings.csv",
    "movietweetings": "movietweetings-100k/ratings.dat",
    "book-crossing": "book-crossing/ratings_explicit.csv.gz",
}


@dataclass(frozen=True)
class Split:
    train: Dataset
    test: Events  # in the numbering of `train`, with -1 for an id that it lacks


def read(file: str) -> Table:
    """Return a file's ratings in file order, less repeated pairs."""
    table = read_ratings(FOLDER / file, ReadOptions()).table
    keys = table.events.pair_keys()
    _, from_the_end = np.unique(keys[::-1], return_index=True)
    return replace(table, events=table.events.take(np.sort(len(keys) - 1 - from_the_end)))


def tables(name: str, *, ranking: bool = False) -> tuple[Table, Table]:
    """Return the training and the test rows: a fixed random tenth, or ML-100K's own first split for RMSE."""
    if name == "ml-100k" and not ranking:
        return read("ml-100k/u1.base"), read("ml-100k/u1.test")
    return _set_aside_a_tenth(read(FILES[name]), seed=0)


def reported_split(name: str, *, ranking: bool = False, times: bool = False) -> Split:
    """The split that figures are reported on. Nothing may be tuned on it."""
    return _split(*tables(name, ranking=ranking), times=times)


def validation_split(name: str, *, ranking: bool = False, times: bool = False) -> Split:
    """A split of the training rows alone, to tune on."""
    return _split(*_set_aside_a_tenth(tables(name, ranking=ranking)[0], seed=1), times=times)


def _set_aside_a_tenth(table: Table, seed: int) -> tuple[Table, Table]:
    aside = np.random.RandomState(seed).permutation(len(table.events)) % 10 == 0
    return table.take(~aside), table.take(aside)


def _split(train: Table, test: Table, times: bool) -> Split:
    if not times:
        train, test = (replace(table, events=replace(table.events, times=None)) for table in (train, test))
    data = Dataset.assemble(train, infer_scale(train.events.values))
    return Split(data, renumber(test, data.user_ids, data.item_ids))
