"""A file past a limit is refused by a process that has little memory and little time."""

import gzip
import io
import subprocess
import sys
import zipfile

import pyarrow as pa
import pytest

from penchant.files import limits
from tests.penchant.files.helpers import parquet, workbook

HEADER = b"user,item,rating\n"
CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
from penchant_cli.main import main
main()
"""


def packed(start, filling):
    """Return a gzip file that unpacks to 4 GB."""
    return gzip.compress(start) + gzip.compress(filling * (2**22 // len(filling))) * 1000


def repeated_text(wrap=lambda column: column, with_types=False):
    column = pa.DictionaryArray.from_arrays([0] * 50_000, ["x" * 100_000])
    return parquet({"user": wrap(column), "item": column.indices, "rating": column.indices}, store_schema=with_types)


def edited_workbook(old, new, rows=1, shared=None):
    content = io.BytesIO()
    book = workbook(a=[["user", "item", "rating"], *[["again", 2, 3]] * rows])
    with zipfile.ZipFile(io.BytesIO(book)) as source, zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old, new))
        if shared:
            target.writestr("xl/sharedStrings.xml", f"<sst><si><t>{shared}</t></si></sst>")
    return content.getvalue()


HOSTILE = {
    "long line": (lambda: HEADER + b"1,2,3\n" + b"," * 50_000_000, "line 3 is past the limit"),
    "long json line": (lambda: b'{"user": 1}\n{"user": "' + b"x" * 50_000_000, "line 2 is past the limit"),
    "long cell": (lambda: HEADER + b"1," + b"x" * 1_000_000 + b",3\n", "line 2 has a cell past the limit"),
    "long quoted cell": (lambda: HEADER + b'1,"' + b"x" * 1_000_000 + b'",3\n', "line 2 has a cell past the limit"),
    "long json cell": (lambda: b'[{"user": "' + b"x" * 1_000_000 + b'"}]', "record 1 has a cell past the limit"),
    "endless quote": (lambda: HEADER + b'x","y\n' * 2_000_000, "past the limit"),
    "many open quotes": (lambda: HEADER + b'x","y\n' * 100_000, "never closed"),
    "wide line": (lambda: b"a," * 1_900_000 + b"\n1,2,3", "columns, which is past the limit"),
    "many keys": (lambda: b"".join(b'{"k%d": 1}\n' % n for n in range(100_000)), "different keys"),
    "gzip of rows": (lambda: packed(HEADER, b"1,2,3\n"), "unpacks to over"),
    "gzip of one line": (lambda: packed(HEADER, b"x"), "unpacks to over"),
    "parquet of one text": (repeated_text, "unpacks to over"),
    "parquet of one large text": (
        lambda: repeated_text(lambda column: column.cast(pa.dictionary(pa.int32(), pa.large_string())), True),
        "unpacks to over",
    ),
    "parquet of lists": (
        lambda: repeated_text(lambda column: pa.ListArray.from_arrays(range(50_001), column)),
        "unpacks to over",
    ),
    "parquet of nothing": (lambda: parquet({"user": pa.nulls(50_000_000)}), "unpacks to over"),
    "xlsx of spaces": (lambda: edited_workbook(b"<sheetData>", b"<sheetData>" + b" " * 50_000_000), "unpacks to over"),
    "xlsx of one text": (
        lambda: edited_workbook(b'"inlineStr"><is><t>again</t></is>', b'"s"><v>0</v>', 2000, "x" * 1_000_000),
        "unpacks to over",
    ),
    "xlsx with a far cell": (lambda: edited_workbook(b'r="C2"', b'r = "XFD1048576"'), "spans over"),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", HOSTILE)
def test_a_file_past_a_limit_is_refused_under_a_cap(tmp_path, name):
    make, cause = HOSTILE[name]
    (tmp_path / "file").write_bytes(make())
    result = subprocess.run([sys.executable, "-c", CAPPED, "import", tmp_path / "file"], capture_output=True, text=True)
    assert (result.returncode, "Traceback" in result.stderr) == (1, False), result.stderr
    assert cause in result.stderr


def test_a_cell_is_measured_in_characters(read, refusal):
    content = "user,item,rating,review\n1,2,3,"
    for cell in ("{}", '"{}"'):
        assert read(content + cell.format("é" * limits.MAX_CELL)).summary.taken == 1
        assert "line 2 has a cell" in refusal(content + cell.format("é" * (limits.MAX_CELL + 1)))


def test_a_document_past_its_limit_is_refused(refusal, monkeypatch):
    monkeypatch.setattr(limits, "MAX_DOCUMENT", 20)
    assert "save it as JSON Lines" in refusal('[{"user": 1, "item": 2, "rating": 3}]')
    assert "save it as CSV" in refusal(workbook(a=[[1, 2, 3]]))
