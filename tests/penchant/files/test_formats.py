"""Every way of saving the same ratings reads as the same ratings."""

import csv
import gzip
import io
import json
from datetime import UTC, datetime
from decimal import Decimal

import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from penchant.domain.errors import InputError
from penchant.files import sheet
from tests.penchant.files.helpers import parquet, rows, workbook

NAMES = ("user", "item", "rating", "time")
RATINGS = [
    ("Zoë", "0120735", 4.5, 1_700_000_000),
    ("NA", "1e5", 3.0, 1_700_000_060),
    ("7", "12345678901234567890", 0.5, 1_600_000_000),
    ("Zoë", "007", 5.0, 1_650_000_000),
]
RECORDS = [dict(zip(NAMES, rating, strict=True)) for rating in RATINGS]
COLUMNS = {name: [record[name] for record in RECORDS] for name in NAMES}
MOMENTS = [datetime.fromtimestamp(time, UTC) for time in COLUMNS["time"]]


def text(delimiter=",", header=NAMES, cell="{}", end="\n"):
    return "".join(delimiter.join(map(cell.format, row)) + end for row in [header, *RATINGS] if row)


CLEAN = text()
LINES = CLEAN.splitlines()
DELIMITERS = [",", "\t", ";", " ", "|", "::", "   "]
TEXTS = {
    **{f"cut by {each!r}": text(each) for each in DELIMITERS},
    **{f"cut by {each!r}, no header": text(each, None) for each in DELIMITERS},
    **{encoding: CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")},
    "utf-16, big-endian": ("\ufeff" + text("\t", end="\r\n")).encode("utf-16-be"),
    "mark before a quote": text(cell='"{}"').encode("utf-8-sig"),
    "crlf": text(end="\r\n"),
    "cr": text(end="\r"),
    "mixed line ends": "{}\r\n{}\n{}\r{}\r\n{}".format(*LINES),
    "no last line end": CLEAN.rstrip(),
    "quoted": text(";", cell='"{}"'),
    "padded": text(cell=" {} "),
    "padded inside quotes": text(cell='" {}\xa0"'),
    "padded outside quotes": text(cell=' "{}" '),
    "decimal commas": text(";").replace(".", ","),
    "decimal commas, no header": text(";", None).replace(".", ","),
    "decimal commas, cut by spaces": text(" ", None).replace(".", ","),
    "decimal commas in quotes": text(cell='"{}"').replace(".", ","),
    "empty rows": "\n\n" + text(end="\n\n,,,\n  \n"),
    "trailing delimiters": text(end=",\n"),
    "trailing delimiters below the header": NAMES[0] + ",item,rating,time\n" + text(header=None, end=",\n"),
    "empty first column": "".join(f",{line}\n" for line in LINES[1:]),
    "title": "Movie rating export\nMade on 1 May, 2024; by us\n\n" + CLEAN,
    "title in a spreadsheet": "Our ratings;;;\n;;;\n" + text(";"),
    "title, no header": "Our ratings\n" + text("\t", None),
    "comments": "# ratings, all of them\n" + text(header=None),
    "excel's hint": "sep=;\n" + text(";"),
    "joined files": "\n".join(["\ufeff" + LINES[0], *LINES[1:3], "\ufeff" + LINES[0], *LINES[3:]]),
    "row numbers": "".join(f"{n or ''},{line}\n" for n, line in enumerate(LINES)),
    "reviews": "".join(f'{line},"a, ""b""\n1,2,3,4"\n' for line in LINES),
    "backslashes": "".join(f'{line},"say \\"hi\\", \\\\"\n' for line in LINES),
    "unknown names": text(header=("who", "what", "verdict", "moment")),
    "pandas' numbers for names": text(header=range(4)),
}
DOCUMENTS = {
    "gzip": gzip.compress(CLEAN.encode("utf-16")),
    "json": json.dumps(RECORDS, indent=2),
    "json on one line": json.dumps(RECORDS).encode("utf-8-sig"),
    "json with bare ids": json.dumps(RECORDS)
    .replace('"7"', "7")
    .replace('"12345678901234567890"', "12345678901234567890"),
    "json in a wrapper": json.dumps({"count": 4, "ratings": RECORDS}),
    "json lists": json.dumps(RATINGS),
    "json columns": json.dumps(COLUMNS),
    "json as pandas": json.dumps({name: dict(enumerate(column)) for name, column in COLUMNS.items()}),
    "json split": json.dumps({"columns": NAMES, "index": [0, 1, 2, 3], "data": RATINGS}),
    "json lines": "\r\n\r\n".join(map(json.dumps, RECORDS)),
    "json lines of lists": "\n".join(map(json.dumps, RATINGS)),
    "parquet": parquet(COLUMNS, row_group_size=3),
    "parquet, gzipped": gzip.compress(parquet(COLUMNS)),
    "parquet, typed": parquet(
        {
            "vector": [[1.0], None, [], [2.0]],
            "more": [{"a": "b"}] * 4,
            "user": pa.array(COLUMNS["user"]).dictionary_encode(),
            "item": pa.array(COLUMNS["item"], pa.large_string()),
            "rating": [Decimal(str(rating)) for rating in COLUMNS["rating"]],
            "time": pa.array(MOMENTS, pa.timestamp("ns", "Asia/Tokyo")),
        }
    ),
    "parquet with lists of text": parquet({**COLUMNS, "tags": [["a"], ["b"], [], None]}, row_group_size=1),
    "xlsx": workbook(ratings=[NAMES, *RATINGS]),
    "xlsx, typed, with a title and notes": workbook(
        notes=[["Read me"], ["first"]],
        ratings=[
            [],
            [None, "Ratings"],
            [None, *NAMES],
            *(
                [None, int(user) if user == "7" else user, item, rating, moment.replace(tzinfo=None)]
                for (user, item, rating, _), moment in zip(RATINGS, MOMENTS, strict=True)
            ),
        ],
    ),
}
reusing_fixtures = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.mark.parametrize("form", TEXTS)
def test_text_reads_as_the_clean_file(read, form, any_block_size):
    assert rows(read(TEXTS[form])) == RATINGS


@pytest.mark.parametrize("form", DOCUMENTS)
def test_a_document_reads_as_the_clean_file(read, form):
    assert rows(read(DOCUMENTS[form])) == RATINGS


@pytest.mark.parametrize(
    "content", ["Id,Prediction\nr44_c1,4\nr7_c20,3\n", "r44_c1,4\nr7_c20,3", "Prediction;Note;Id\n4;;r44_c1\n3;;r7_c20"]
)
def test_a_cil_cell_is_a_user_and_an_item(read, content):
    file = read(content)
    assert (rows(file), file.cil) == ([("44", "1", 4, None), ("7", "20", 3, None)], True)


@pytest.mark.parametrize(
    ("cell", "item"),
    [
        ('"a ""b"", c"', 'a "b", c'),
        (r'"a \"b\", c"', 'a "b", c'),
        (r'"12\""', '12"'),
        (r'"C:\"', "C:\\"),
        ('12"', '12"'),
    ],
)
def test_quotes_are_doubled_or_backslashed(read, cell, item):
    assert read(f'user,item,rating\n"1","x",3\n"2",{cell},4\n').table.item_ids == ["x", item]


@pytest.mark.parametrize("name", ["\x1b[32mKöln\x1b[0m", "é", "日本", "§±¶", "😀", "charset=cp1252 é"])
def test_valid_utf8_is_never_taken_for_windows_1252(read, name):
    assert read(f"user,item,rating\n{name},1,3").table.user_ids == [name]


def test_the_sample_for_the_encoding_may_end_inside_a_character(read, refusal, monkeypatch):
    for size in range(60, 70):
        monkeypatch.setattr(sheet, "ENCODING_SAMPLE", size)
        for encoding in ("utf-8", "utf-16"):
            assert read(("user,item,rating\n" + "ééé,ééé,3\n" * 9).encode(encoding)).table.user_ids == ["ééé"]
    late = ("user,item,rating\n" + "a,b,3\n" * 20 + "é,b,3\n").encode("cp1252")
    assert "--encoding" in refusal(late)
    assert read(late, encoding="cp1252").table.user_ids == ["a", "é"]


def test_typed_numbers_keep_their_plain_spelling(read):
    columns = {"user": [1.0], "item": [9780306406157.0], "rating": pa.array([3.7], pa.float32()), "time": [None]}
    assert rows(read(parquet(columns))) == [("1", "9780306406157", 3.7, None)]


def test_a_key_may_first_appear_in_the_last_record(read):
    records = [{"user": n, "item": 1, "rating": 3} for n in range(500)] + [RECORDS[0]]
    assert rows(read("\n".join(map(json.dumps, records))))[-1] == RATINGS[0]


def test_one_of_several_sheets_must_be_chosen(read, refusal):
    book = workbook(old=[NAMES, RATINGS[0]], new=[NAMES, RATINGS[1]])
    assert "--sheet" in refusal(book)
    assert "no sheet 'x'" in refusal(book, sheet="x")
    assert rows(read(book, sheet="new")) == [RATINGS[1]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\xef\xbb\xbf\r\n \r\n", "empty"),
        (b"[]", "empty"),
        (CLEAN.encode("utf-16-le"), "--encoding"),
        (bytes(range(256)), "--encoding"),
        (DOCUMENTS["gzip"][:-9], "cut short"),
        (DOCUMENTS["parquet"][:-9], "cut short"),
        (DOCUMENTS["xlsx"][:-99], "cut short"),
        (DOCUMENTS["json"][:-9], "not valid"),
        ("[" * 100_000, "not valid"),
        ('[{"user": "\\ud800", "item": 1, "rating": 1}]', "surrogate"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_damaged_file_is_refused_by_name(refusal, content, cause):
    message = refusal(content)
    assert "r[1].file: " in message
    assert cause in message


ids = st.text(st.sampled_from('ab1 ,;|\t"\\\n\ré:'), min_size=1, max_size=6).filter(lambda name: name == name.strip())


@reusing_fixtures
@given(st.lists(st.tuples(ids, ids, st.integers(1, 5)), min_size=1, max_size=8), st.sampled_from(",;\t|"))
def test_whatever_the_csv_module_writes_reads_back(read, any_block_size, ratings, delimiter):
    content = io.StringIO()
    csv.writer(content, delimiter=delimiter).writerows([NAMES[:3], *ratings])
    assert [row[:3] for row in rows(read(content.getvalue()))] == ratings


@reusing_fixtures
@given(
    st.sampled_from([*TEXTS.values(), *DOCUMENTS.values()]),
    st.lists(st.tuples(st.integers(0, 9999), st.integers(0, 9), st.binary(max_size=2)), min_size=1, max_size=3),
    st.sampled_from(["ratings", "interactions", "pairs", "items", "users"]),
)
def test_a_mangled_file_is_read_or_refused_in_one_line(read, content, edits, kind):
    content = bytearray(content.encode() if isinstance(content, str) else content)
    for start, length, replacement in edits:
        content[start % len(content) : start % len(content) + length] = replacement
    try:
        summary = read(content, kind).summary
    except InputError as error:
        message = str(error)
    else:
        message = " ".join(summary.remarks())
    assert "\n" not in message
