import numpy as np
import pytest

from penchant.domain import events as module
from penchant.domain.dataset import Dataset
from penchant.domain.events import Events, Table
from penchant.domain.scale import DEFAULT_SCALE


def listed(events):
    return list(zip(events.users, events.items, events.values, events.times, strict=True))


@pytest.mark.parametrize("block", [1, 7, 1000])
def test_assembly_does_not_depend_on_the_blocks(block, monkeypatch):
    monkeypatch.setattr(module, "BLOCK", block)
    rng = np.random.default_rng(0)
    users, items = rng.geometric(0.3, (2, 300)).clip(max=10).astype(np.int32) - 1
    values, times, backwards = rng.random(300), rng.random(300), list("9876543210")
    table = Table(backwards, backwards, Events(users, items, values, times))
    data = Dataset.assemble(table, DEFAULT_SCALE, table)
    expected = sorted(listed(Events(9 - users, 9 - items, values, times)), key=lambda row: (*row[:2], row[3]))
    assert listed(data.interactions) == expected
    assert listed(data.ratings) == list({row[:2]: row for row in expected}.values())


@pytest.mark.parametrize("place", range(1, 6))
def test_a_repeat_is_seen_wherever_a_block_ends(place, monkeypatch):
    monkeypatch.setattr(module, "BLOCK", 2)
    numbers, users = np.arange(6, dtype=np.int32), np.arange(6, dtype=np.int32)
    events = Events(users, np.zeros(6, np.int32), np.ones(6))
    assert events.is_canonical(numbers, numbers)
    users[place] -= 1
    assert not events.is_canonical(numbers, numbers)


def test_the_largest_numbers_sort_too():
    top = 2**31 - 1
    events = Events(np.int32([top, 0, top, 0]), np.int32([top, top, top, 0]), np.arange(4.0))
    assert events.one_per_pair().values.tolist() == [3, 1, 2]


def test_parts_without_times_get_none():
    bare = Events(np.int32([1]), np.int32([2]), np.ones(1))
    timed = Events(bare.users, bare.items, bare.values, np.full(1, 5.0))
    np.testing.assert_equal(Events.gathered([bare, timed, bare], at_most=9).times, [np.nan, 5, np.nan])
    assert Events.joined([bare, bare]).times is None
