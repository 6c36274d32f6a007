from zlib import crc32

from hypothesis import given
from hypothesis import strategies as st

from penchant.domain.ids import Ids


@given(st.lists(st.text(), unique=True), st.text())
def test_ids_are_found_by_their_exact_text(names, other):
    ids = Ids.of(names)
    assert list(ids) == [ids[number] for number in range(len(ids))] == names
    assert ids.find_all(names).tolist() == list(range(len(names)))
    assert ids.find(other) == (names.index(other) if other in names else -1)


def test_ids_with_one_hash_stay_apart():
    assert crc32(b"plumless") == crc32(b"buckeroo")
    assert Ids.of(["plumless", "buckeroo"]).find_all(["buckeroo", "plumless"]).tolist() == [1, 0]
    assert Ids.of(["plumless"]).find("buckeroo") == -1
