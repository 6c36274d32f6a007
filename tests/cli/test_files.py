"""import, export and predict."""

import csv
import gzip
import json
import sqlite3
import subprocess
from contextlib import closing

import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from penchant.domain.errors import InputError, NoModelError
from penchant.store import Store
from penchant_cli.main import penchant as command
from tests.processes import COMMAND, Running, eventually, penchant_json
from tests.serving import PLANTED, Worker, fill, train

FILES = {
    "ratings": 'userId,movieId,rating,timestamp\n-1,007,4.5,1700000000.25\n=a,"x,y",0.5,\n',
    "interactions": "user,item,count,time\nb,007,2,\nb,007,1.5,1700000000\n",
    "items": "item,title,hidden,genres,price,zip\n007,@Home,1,a|b,-2.5,01\nnew,,0,c,,02\n",
    "users": 'user,age,attributes\n-1,24,"{""code"": ""12"", ""none"": []}"\nb,,\n',
}


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(line, stdin=None):
    result = CliRunner().invoke(command, line, stdin, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout) if "--json" in line else result.stdout


def exported(kind):
    return list(csv.reader(run(f"export {kind} --out -").splitlines()))


def test_the_summary_says_what_was_read_and_stored():
    run("import -", "a,x,1")
    content = "UserId;ISBN;Stars;Date\na;x;2;2024-03-15\na;y;3;\na;y;4;\nb;y;;\nb;x;many;\n"
    assert run("import - --skip-bad-rows --scale 0 10", content).splitlines() == [
        "Format       text separated by semicolons, in UTF-8",
        "Columns      user = 'UserId', item = 'ISBN', rating = 'Stars', time = 'Date'",
        "Rows read    5",
        "Stored       2 ratings",
        "Replaced     1",
        "Repeated     1 within the file",
        "Users        1",
        "Items        2",
        "Times        2024-03-15 to 2024-03-15",
        "Scale        0 to 10",
        "Rows with no rating, left out: 1.",
        "Bad rows, skipped: 1.",
        "  line 6: the rating 'many' is not a number",
    ]


@pytest.mark.parametrize("kind", FILES)
def test_a_dry_run_and_a_second_import_change_nothing(settings, kind):
    dry = run(f"import - --kind {kind} --dry-run --json", FILES[kind])
    with Store.open(settings) as store:
        assert (store.position(), store.status().scale_is_set) == (0, False)
        assert run(f"import - --kind {kind} --json", FILES[kind]) == dry | {"dry_run": False}
        position = store.position()
        again = run(f"import - --kind {kind} --json", FILES[kind])
        assert (dry["read"], dry["stored"], again["stored"], again["unchanged"]) == (2, 2, 0, 2)
        assert store.position() == position


def test_a_later_file_must_keep_to_the_scale_or_store_nothing():
    run("import -", "a,x,1\na,y,5")
    with pytest.raises(InputError, match="line 2: the rating 8 is off the scale of 1 to 5"):
        run("import -", "b,x,1\nb,y,8")
    assert len(exported("ratings")) == 3
    assert run("import - --scale 1 10 --json", "b,x,1\nb,y,8")["scale"] == [1, 10]


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_every_kind_imports_back_identical(monkeypatch, tmp_path, suffix):
    for kind, content in FILES.items():
        run(f"import - --kind {kind}", content)
        assert run(f"export {kind} --out {kind}.{suffix} --json")["written"] == 2
    before = {kind: sorted(exported(kind)) for kind in FILES}
    assert before["ratings"] == [
        ["'-1", "007", "4.5", "1700000000.25"],
        ["'=a", "x,y", "0.5", ""],
        ["user", "item", "rating", "time"],
    ]
    monkeypatch.setenv("PENCHANT_HOME", str(tmp_path / "other"))
    for kind in FILES:
        run(f"import {kind}.{suffix} --kind {kind}")
    assert {kind: sorted(exported(kind)) for kind in FILES} == before


@pytest.mark.parametrize("kind", FILES)
def test_an_empty_export_imports_as_nothing(kind):
    for name in ("out.csv", "out.parquet"):
        run(f"export {kind} --out {name}")
        assert run(f"import {name} --kind {kind} --json")["read"] == 0


def test_nothing_is_written_without_a_model(tmp_path):
    for line in ("predict - --out out.csv", "export recommendations --out out.csv"):
        with pytest.raises(NoModelError):
            run(line, "a,b")
    assert [path.name for path in tmp_path.iterdir()] == ["home"]


def test_predictions_and_lists_are_those_of_the_api_after_changes(settings, monkeypatch):
    monkeypatch.setattr("penchant.service.predictions.BLOCK_PAIRS", 2)
    fill(settings)
    train(settings)
    user, other = PLANTED.ratings.user_ids[:2]
    with Worker(settings) as api:
        rated, hidden, third = api.top(user)[:3]
        api.write("ratings", [{"user": each, "item": rated, "rating": 1} for each in (user, "newcomer")])
        api.write("items", {"item": hidden, "hidden": True})
        api.poll()
        pairs = [(user, third), ("newcomer", third), (other, "unknown"), ("nobody", hidden), (user, third)]
        served = [api.read("predictions", user=user, item=item)["rating"] for user, item in pairs]
        lists = {each: api.top(each, n=3) for each in (*PLANTED.ratings.user_ids, "newcomer")}

    content = "item,user\n" + "".join(f"{item},{user}\n" for user, item in pairs)
    header, *predictions = csv.reader(run("predict - --out -", content).splitlines())
    assert (header, [tuple(row[:2]) for row in predictions]) == (["user", "item", "rating"], pairs)
    assert [float(row[2]) for row in predictions] == pytest.approx(served, abs=1e-5)

    run("export recommendations -n 3 --out lists.parquet")
    written = pq.read_table("lists.parquet")
    assert written.column_names == ["user", "rank", "item", "score"]
    assert {(row["user"], row["rank"], row["item"]) for row in written.to_pylist()} == {
        (each, rank, item) for each, items in lists.items() for rank, item in enumerate(items, 1)
    }
    assert not {rated, hidden} & {*lists[user]}

    submission = run("predict - --out -", "Id,Prediction\nr44_c1,3\nr2_c10,3\n").splitlines()
    assert [line.split(",")[0] for line in submission] == ["Id", "r44_c1", "r2_c10"]
    assert submission[0] == "Id,Prediction"


def test_a_gzip_file_comes_through_a_pipe():
    content = gzip.compress(FILES["ratings"].encode())
    result = subprocess.run([COMMAND, "import", "-", "--json"], input=content, capture_output=True, check=True)
    assert json.loads(result.stdout)["stored"] == 2


@pytest.mark.slow
def test_an_import_killed_half_way_leaves_nothing_of_itself(tmp_path, home):
    run("import -", "a,x,1")
    big = tmp_path / "big.csv"
    big.write_text("user,item,rating\n" + "".join(f"{n // 100},{n % 100},{n % 9}\n" for n in range(2_000_000)))
    log = home / "penchant.db-wal"
    with Running("import", big, "--scale", 0, 10) as importing:
        eventually(lambda: importing.is_running() and log.exists() and log.stat().st_size > 5_000_000)
        importing.process.kill()
    assert (exported("ratings")[1:], run("scale")) == ([["a", "x", "1", ""]], "0 to 1\n")
    with closing(sqlite3.connect(home / "penchant.db")) as database:
        assert database.execute("SELECT count(*) FROM users").fetchone() == (1,)
    assert penchant_json("import", big, "--scale", 0, 10)["stored"] == 2_000_000


def test_a_dry_run_makes_no_store(tmp_path, monkeypatch):
    monkeypatch.setenv("PENCHANT_HOME", str(tmp_path / "home"))
    assert run("import - --dry-run --json", FILES["ratings"])["stored"] == 2
    assert not (tmp_path / "home").exists()


def test_descriptions_that_share_no_id_with_the_store_draw_a_note():
    def notes(kind, name):
        return run(f"import - --kind {kind} --dry-run --json", f"id,colour\n{name},red\n")["notes"]

    assert notes("items", "7") == []
    run("import -", FILES["ratings"])
    assert notes("items", "007") == notes("users", "-1") == []
    assert "None of these items" in notes("items", "7")[0]
    assert "None of these users" in notes("users", "007")[0]


def test_evaluate_notes_a_file_of_items_that_nobody_rated(tmp_path):
    run("generate ratings.csv --ratings 200 --users 30 --items 20")
    for name, noted in (("7", False), ("007", True)):
        (tmp_path / "items.csv").write_text(f"item,colour\n{name},red\n")
        result = CliRunner().invoke(command, "evaluate ratings.csv --items items.csv --model baseline --folds 2")
        assert (result.exit_code, "None of these items is in ratings.csv" in result.stderr) == (0, noted)
