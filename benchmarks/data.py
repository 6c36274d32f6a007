"""The public data sets, and the one split that every accuracy figure uses."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from penchant.domain.dataset import Dataset, renumber
from penchant.domain.events import Events, Table
from penchant.domain.scale import infer_scale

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
    import gzip
    import io

    import pandas as pd

    path = FOLDER / file
    text = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    if "cil" in file:
        text = text.replace(b"\nr", b"\n").replace(b"_c", b",")
    text = text.replace(b"::", b",").replace(b"\t", b",")
    frame = pd.read_csv(io.BytesIO(text), header=None, skiprows=int(".csv" in path.suffixes), dtype=str)
    frame[1] = frame[1].str.strip()
    frame = frame.drop_duplicates([0, 1], keep="last")
    (users, user_ids), (items, item_ids) = pd.factorize(frame[0]), pd.factorize(frame[1])
    times = frame[3].to_numpy(float) if 3 in frame else None
    events = Events(users.astype(np.int32), items.astype(np.int32), frame[2].to_numpy(float), times)
    return Table(list(user_ids), list(item_ids), events)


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
    return _rows(table, ~aside), _rows(table, aside)


def _rows(table: Table, mask: np.ndarray) -> Table:
    """Return these rows with their own ids alone, as if they were read from a file of their own."""
    events = table.events.take(mask)
    (users, user_numbers), (items, item_numbers) = (
        np.unique(side, return_inverse=True) for side in (events.users, events.items)
    )
    events = replace(events, users=user_numbers.astype(np.int32), items=item_numbers.astype(np.int32))
    return Table([table.user_ids[user] for user in users], [table.item_ids[item] for item in items], events)


def _split(train: Table, test: Table, times: bool) -> Split:
    if not times:
        train, test = (replace(table, events=replace(table.events, times=None)) for table in (train, test))
    data = Dataset.assemble(train, infer_scale(train.events.values))
    return Split(data, renumber(test, data.user_ids, data.item_ids))
