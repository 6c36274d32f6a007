import csv
import os
import stat

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from penchant.domain.errors import InputError
from penchant.domain.events import Events, Table
from penchant.domain.records import Description
from penchant.domain.scale import Scale
from penchant.files.descriptions import read_descriptions
from penchant.files.events import read_ratings
from penchant.files.exports import write_descriptions, write_events
from penchant.files.options import ReadOptions
from tests.penchant.files.helpers import rows

AWKWARD = [
    "true",
    "TRUE",
    "=1+1",
    "'=a",
    "-5",
    "'a",
    "007",
    "12",
    "1,234",
    "NA",
    "a|b",
    '["a"]',
    "\\N",
    'a\\"',
    "{}",
    "\ufeffa",
    "a\r\nb",
]
NAMES = ["item", "user", "title", "Name", "id", "attributes", "g=a", "g", "Unnamed: 0", "a", "b"]
texts = st.sampled_from(AWKWARD) | st.text("a1 ,;:|\t\"'\\\né=", max_size=5).map(str.strip)
ids = (texts | st.sampled_from(NAMES)).filter(bool)
numbers = st.floats(allow_nan=False, allow_infinity=False) | st.sampled_from([1.0, 1.234, 1e15, 1e-7])
attributes = st.dictionaries(ids, texts | numbers | st.lists(texts, max_size=3), max_size=4)
formats = pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
reusing_fixtures = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def table(ratings):
    users, items, values, times = zip(*ratings, strict=True)
    numbers = np.arange(len(ratings), dtype=np.int32)
    return Table(list(users), list(items), Events(numbers, numbers, np.array(values), np.array(times, float)))


@formats
@reusing_fixtures
@given(st.lists(st.tuples(ids, ids, st.floats(-1e12, 1e12), st.none() | st.floats(-6e10, 1.7e9)), min_size=1))
def test_ratings_import_back_identical(tmp_path, name, ratings):
    assert write_events(tmp_path / name, "rating", [table(ratings[:1]), table(ratings)]) == 1 + len(ratings)
    assert rows(read_ratings(tmp_path / name, ReadOptions(scale=Scale(-1e12, 1e12)))) == ratings[:1] + ratings


@formats
@reusing_fixtures
@given(st.dictionaries(ids, st.tuples(attributes, st.none() | ids, st.booleans()), max_size=5))
def test_items_import_back_identical(tmp_path, name, described):
    items = [Description(item, *rest) for item, rest in described.items()]
    write_descriptions(tmp_path / name, "items", [[each] for each in items])
    assert read_descriptions(tmp_path / name, "items", ReadOptions()).descriptions == items


@formats
@reusing_fixtures
@given(st.dictionaries(ids, attributes, min_size=1, max_size=5))
def test_users_import_back_identical(tmp_path, name, described):
    users = [Description(*each) for each in described.items()]
    write_descriptions(tmp_path / name, "users", [users])
    assert read_descriptions(tmp_path / name, "users", ReadOptions()).descriptions == users


@pytest.mark.parametrize("described", [{";1": 1.0}, {"a": "b;c\n" * 9 + "user;d"}])
def test_delimiters_inside_quotes_do_not_mislead_the_reader(tmp_path, described):
    write_descriptions(tmp_path / "out.csv", "users", [[Description("1", described)]])
    assert read_descriptions(tmp_path / "out.csv", "users", ReadOptions()).descriptions == [Description("1", described)]


def test_usual_attributes_get_plain_columns(tmp_path):
    items = [
        Description("1", {"genres": ["a", "b"], "price": -2.5, "zip": "01234"}, "Up, again", False),
        Description("2", {"genres": ["c"], "zip": "90210"}, None, True),
    ]
    write_descriptions(tmp_path / "out.csv", "items", [items])
    assert (tmp_path / "out.csv").read_text() == (
        'item,title,hidden,genres,price,zip\n1,"Up, again",false,a|b,-2.5,01234\n2,,true,c,,90210\n'
    )


def test_no_text_can_run_in_a_spreadsheet(tmp_path):
    write_descriptions(
        tmp_path / "out.csv", "items", [[Description("=a", {"@b": "+c", "d": ["-e", "f"]}, "'-g", False)]]
    )
    with (tmp_path / "out.csv").open() as file:
        assert list(csv.reader(file)) == [
            ["item", "title", "hidden", "'@b", "d"],
            ["'=a", "''-g", "false", "'+c", "'-e|f"],
        ]


@pytest.mark.parametrize("name", ["out.csv", "out.csv.gz", "out.parquet"])
def test_a_file_is_replaced_only_when_whole_and_stays_as_private(tmp_path, name):
    def failing():
        yield table([("a", "b", 1.0, None)])
        raise KeyboardInterrupt

    path = tmp_path / name
    path.write_text("before")
    path.chmod(0o600)
    with pytest.raises(KeyboardInterrupt):
        write_events(path, "rating", failing())
    assert (path.read_text(), list(tmp_path.iterdir())) == ("before", [path])
    write_events(path, "rating", [table([("a", "b", 1.0, None)])])
    assert rows(read_ratings(path, ReadOptions())) == [("a", "b", 1.0, None)]
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_a_pipe_is_written_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    write_events(tmp_path / "pipe", "weight", [])
    assert os.read(reader, 100) == b"user,item,weight,time\n"
    os.close(reader)


@pytest.mark.parametrize(("name", "cause"), [("no/out.csv", "cannot be written"), ("out.xlsx", "CSV, or Parquet")])
def test_an_impossible_output_is_refused(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        write_events(tmp_path / name, "rating", [])
