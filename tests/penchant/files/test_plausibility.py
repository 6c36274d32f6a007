"""Values that read cleanly, but may not mean what they seem to."""

import pytest

from penchant.domain.scale import Scale
from tests.penchant.files.helpers import rows


def ratings_file(values):
    return "user,item,rating\n" + "".join(f"u{row},i,{value}\n" for row, value in enumerate(values))


@pytest.mark.parametrize("code", [-1, 99, -999])
def test_a_code_for_no_rating_is_not_taken_for_one(read, refusal, code):
    text = ratings_file([1, 3, 5, code] * 10)
    assert f"--missing {code}" in refusal(text)
    assert read(text, missing=str(code)).scale == Scale(1, 5)
    assert len(rows(read(text, scale=Scale(-999, 99)))) == 40


@pytest.mark.parametrize("values", [[-1, 1], [-1, 0, 1, 2], [5, 50, 70, 99]])
def test_the_same_numbers_are_ratings_where_they_belong(read, values):
    assert read(ratings_file(values * 10)).scale == Scale(min(values), max(values))


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (ratings_file([0, 0, 3, 5] * 10), "--missing 0"),
        ("user,item,rating\nNULL,a,3\nb,a,4\n", "'NULL' may mean that there is none"),
        ("user,item,rating,date\na,a,3,2016\nb,a,4,2020\n", "too small to be Unix time"),
    ],
)
def test_doubtful_values_are_pointed_out(read, text, note):
    assert note in " ".join(read(text).summary.notes)


def test_a_compact_time_needs_no_seconds(read):
    assert rows(read("user,item,rating,date\na,b,3,202203151030\n")) == [("a", "b", 3, 1647340200)]


def test_a_spreadsheets_true_is_the_apis(read):
    described = read("item,in_stock\na,TRUE\nb,False\n", "items").descriptions
    assert [each.attributes for each in described] == [{"in_stock": "true"}, {"in_stock": "false"}]
