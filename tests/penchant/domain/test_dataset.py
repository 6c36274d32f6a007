import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from penchant.domain.features import Features
from penchant.domain.records import Description
from tests.datasets import dataset

writes = st.lists(st.tuples(st.sampled_from("ab"), st.sampled_from("xyz"), st.none() | st.integers(0, 3)), min_size=1)


def stored(data):
    ratings = data.ratings
    pairs = zip(ratings.users, ratings.items, ratings.values, strict=True)
    return [((data.user_ids[user], data.item_ids[item]), value) for user, item, value in pairs]


@given(writes)
def test_a_rating_replaces_its_pairs_unless_that_is_later(writes):
    rows = [(user, item, number, time) for number, (user, item, time) in enumerate(writes)]
    standing = {}
    for user, item, value, time in rows:
        _, stored_time = standing.get((user, item), (None, None))
        if time is None or stored_time is None or stored_time <= time:
            standing[user, item] = value, time
    assert stored(dataset(rows)) == sorted((pair, value) for pair, (value, _) in standing.items())


def test_described_items_are_known_without_ratings():
    items = [Description("new", {"genre": "Drama"}), Description("x", {"genre": "Drama"})]
    data = dataset([("a", "x", 3), ("a", "y", 4)], items=items)
    assert list(data.item_ids) == ["new", "x", "y"]
    assert np.diff(data.item_features.rows.starts).tolist() == [1, 1, 0]


def test_features_are_shared_categories_list_members_and_bands():
    described = {row: {"tags": ["a", "b"][: 1 + row % 2], "url": f"u{row}", "price": row} for row in range(80)}
    features = Features.of(described, 80)
    assert [name for name in features.names if not name.startswith("price")] == ["tags:a", "tags:b"]
    assert features.encode(described[7]).tolist() == features.rows.row(7)[0].tolist()
    cheap, cheaper, dear = (features.encode({"price": price, "unheard": "of"}).tolist() for price in (2, -5, 500))
    assert cheap == cheaper != dear
