import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from penchant.domain.errors import InputError
from penchant.service.filters import AttributeIndex

SHOP = [
    {"price": 5, "tags": ["new", "red"], "size": "10"},
    {"price": 20.5, "tags": ["red"], "size": 10},
    {"price": -1, "tags": [], "dc:link": "https://example.com"},
    {},
]


def selected(index, filters, count):
    return np.flatnonzero(index.select(filters, count)).tolist()


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        (["tags:red"], [0, 1]),
        (["tags:blue"], []),
        (["price:..5"], [0, 2]),
        (["price:-1..0", "price:20.5"], [1, 2]),
        (["price:.."], [0, 1, 2]),
        (["tags:red", "price:6.."], [1]),
        (["size:10"], [0, 1]),
        (["dc:link:https://example.com"], [2]),
    ],
)
def test_filters_select(filters, expected):
    assert selected(AttributeIndex().replacing(enumerate(SHOP)), filters, len(SHOP)) == expected


@pytest.mark.parametrize("text", ["colour:red", "price", "price:cheap", "price:nan", "price:1..2..3", ""])
def test_a_filter_that_cannot_be_meant_is_refused(text):
    with pytest.raises(InputError, match=r"^filter: "):
        AttributeIndex().replacing(enumerate(SHOP)).select([text], len(SHOP))


values = st.sampled_from(["a", "b", ["a", "b"], ["b"], 1, 2])


@given(st.lists(st.dictionaries(st.integers(0, 5), st.dictionaries(st.sampled_from("xy"), values))))
def test_an_index_holds_the_last_attributes_of_each_item(batches):
    current = {6: {"x": "b"}}
    index = AttributeIndex().replacing(current.items())
    for batch in batches:
        index, current = index.replacing(batch.items()), current | batch
    expected = sorted(item for item, attributes in current.items() if attributes.get("x") in ("a", ["a", "b"], 2))
    assert selected(index, ["x:a", "x:2.."], 7) == expected
