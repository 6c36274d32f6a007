"""The item and user attributes that come with some of the public data sets."""

from dataclasses import replace

from benchmarks.data import FOLDER, Split
from penchant.domain.features import Features
from penchant.domain.ids import Ids
from penchant.files.descriptions import Side, read_descriptions
from penchant.files.options import ReadOptions

_ML_100K_GENRES = tuple(f"genres={number}" for number in range(19))
FILES = {
    ("ml-100k", "items"): ("ml-100k/u.item", ("item", "title", "released", "-", "-", *_ML_100K_GENRES)),
    ("ml-100k", "users"): ("ml-100k/u.user", ("user", "age", "gender", "occupation", "-")),
    ("ml-1m", "items"): ("ml-1m/movies.dat", ("item", "title", "genres")),
    ("ml-1m", "users"): ("ml-1m/users.dat", ("user", "gender", "age", "occupation", "-")),
    ("ml-latest-small", "items"): ("ml-latest-small/movies.csv", None),
    ("movietweetings", "items"): ("movietweetings-100k/movies.dat", ("item", "title", "genres")),
}


def with_attributes(split: Split, name: str) -> Split:
    """Return the split with the attributes of its training users and items, if the data set has any."""
    train = split.train
    users, items = _features(name, "users", train.user_ids), _features(name, "items", train.item_ids)
    return replace(split, train=replace(train, user_features=users, item_features=items))


def _features(name: str, side: Side, ids: Ids) -> Features:
    described = {}
    if (name, side) in FILES:
        file, columns = FILES[name, side]
        descriptions = read_descriptions(FOLDER / file, side, ReadOptions(columns)).descriptions
        described = {row: each.attributes for each in descriptions if (row := ids.find(each.id)) >= 0}
    return Features.of(described, len(ids))
