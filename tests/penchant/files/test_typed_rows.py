"""Parquet's numbers and times are read without being spelled, and must come out as their spelling does."""

from datetime import date
from decimal import Decimal
from math import inf, nan

import numpy as np
import pyarrow as pa
import pytest

from penchant.domain.errors import InputError
from penchant.files import columns, limits
from penchant.files import parquet as parquet_reader
from penchant.files.typed_rows import spelled
from tests.penchant.files.helpers import parquet, rows

PLAIN = {"user": ["a", "b", "c", "a"], "item": [1, 2, 2, 3], "rating": [1, 2, 3, 4], "time": [17 * 10**8] * 4}
SECONDS = [1_700_000_000, None, -86_400, 1_234_567_890]
FORMS = {
    "user": [
        pa.array([7, None, -7, 7]),
        pa.array([2**64 - 1, 0, 1, 0], pa.uint64()),
        pa.array([0.0, -0.0, nan, 2.5]),
        pa.array([3.7, None, 1, 3.7], pa.float32()),
        pa.array([" a", "a ", None, "x" * 300], pa.large_string()),
        pa.array(["b", "a", "", "b"]).dictionary_encode(),
        pa.array([Decimal(12), None, Decimal(5), Decimal(12)], pa.decimal128(38, 0)),
        pa.array([date(2020, 1, 1)] * 3 + [None]),
    ],
    "rating": [
        pa.array([1, None, 99, 5], pa.int8()),
        pa.array([3.7, nan, None, 0.1], pa.float32()),
        pa.array([3.7, -inf, inf, 1e13]),
        pa.array(np.float16([0.5, 3.7, nan, 5])),
        pa.array([Decimal("4.50"), None, Decimal("0.50"), Decimal("3.00")]),
        pa.array([date(2020, 1, 1), None, None, None]),
    ],
    "time": [
        pa.array(SECONDS),
        pa.array([1_700_000_000_123, 1_700_000_000_123_456, 1_700_000_000_123_456_789, 2**62]),
        pa.array([1.7e9 + 0.25, nan, inf, None]),
        pa.array([20240131, 20240229, None, 20231231]),
        pa.array([20240131120000, 20240229235959, 20240101000000, None]),
        pa.array([date(2024, 2, 29), None, date(1969, 1, 1), date(9999, 1, 1)]),
        *(pa.array(SECONDS, pa.timestamp("s", zone)).cast(pa.timestamp("ns", zone)) for zone in (None, "Asia/Tokyo")),
        pa.array([1_700_000_000_123, -1, None, 0], pa.timestamp("ms")),
        pa.array([1_700_000_000_123_456, 1, 2, 3], pa.timestamp("us")),
        pa.array([0, -(2**62), 2**62, None], pa.timestamp("ms")),
        pa.nulls(4, pa.int64()),
    ],
}


@pytest.fixture(params=[False, True], ids=["whole", "in-blocks"])
def any_block_size(request, monkeypatch):
    if request.param:
        monkeypatch.setattr(parquet_reader, "BLOCK_CELLS", 1)
        monkeypatch.setattr(columns, "PENDING_BYTES", 0)


@pytest.mark.usefixtures("any_block_size")
@pytest.mark.parametrize(
    ("role", "column"), [pytest.param(role, each, id=f"{role}-{each.type}") for role in FORMS for each in FORMS[role]]
)
def test_typed_values_read_as_their_spelling(read, role, column):
    def outcome(table, missing):
        try:
            file = read(parquet(table), skip_bad_rows=True, missing=missing)
        except InputError as error:
            return str(error)
        return rows(file), file.table.user_ids, file.summary, file.scale

    table = pa.table(PLAIN | {role: column})
    text = pa.table({name: spelled(table[name].chunk(0)) for name in PLAIN})
    for missing in (None, "99", "inf"):
        assert outcome(table, missing) == outcome(text, missing)


def test_a_decimal_comma_does_not_apply_to_typed_numbers(read):
    file = read(parquet({"user": [1], "item": [2], "rating": [3.125]}), decimal="comma")
    assert rows(file) == [("1", "2", 3.125, None)]


@pytest.mark.usefixtures("any_block_size")
def test_empty_rows_are_left_out_and_keep_their_numbers(read, refusal):
    content = {"user": [1, None, 3], "item": ["x", " ", "y"], "rating": [4, nan, 5]}
    assert read(parquet(content)).summary.read == 2
    assert "row 3: the item is empty" in refusal(parquet(content | {"item": ["x", None, None]}))
    assert "row 3 has a cell past" in refusal(parquet(content | {"note": ["", "", "x" * (limits.MAX_CELL + 1)]}))


def test_too_many_rows_are_refused(refusal, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 3)
    assert "limit of 3 rows" in refusal(parquet(PLAIN))
    assert "limit of 3 rows" in refusal("1,2,3\n" * 4)
