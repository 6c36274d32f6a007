"""The manual's commands, run as they are written."""

import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from penchant_trainer.synthetic import plant
from tests.datasets import write_ratings
from tests.processes import COMMAND, eventually, free_port

ROOT = Path(__file__).parents[2]
PLANTED = plant(100, 80, 3000)


def code_blocks(page, language):
    return "".join(re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE))


@pytest.fixture(autouse=True)
def users_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(COMMAND).parent), prepend=os.pathsep)
    write_ratings(tmp_path / "ratings.csv", PLANTED.ratings)
    movies = (f"{item.id},{item.title},{item.attributes['genres'][0]}\n" for item in PLANTED.items)
    (tmp_path / "movies.csv").write_text("movieId,title,genres\n" + "".join(movies))


@pytest.mark.slow
def test_the_readme_installs_a_demo_that_answers_its_request(tmp_path):
    checkout, log, port = tmp_path / "checkout", tmp_path / "log", str(free_port())
    shutil.copytree(ROOT, checkout, ignore=shutil.ignore_patterns(".*", "__pycache__", "penchant-data"))
    start = code_blocks("README.md", "sh").splitlines()[0]  # the other one runs these tests
    request, shown = code_blocks("README.md", "console").removeprefix("$ ").split("\n", 1)
    with (
        log.open("w") as out,
        subprocess.Popen(f"{start} --port {port}", shell=True, cwd=checkout, stdout=out, process_group=0) as demo,
    ):
        try:
            eventually(lambda: demo.poll() is not None or "Ctrl-C" in log.read_text(), seconds=900)
            key = re.search(r"Bearer (\w+)", log.read_text())[1]
            answer = subprocess.check_output(f"PENCHANT_API_KEY={key}; {request.replace('8000', port)}", shell=True)
        finally:
            os.killpg(demo.pid, signal.SIGTERM)
    answer, shown = json.loads(answer), json.loads(shown)
    assert answer | {"items": None} == shown | {"items": None}
    assert [entry.keys() for entry in answer["items"]] == [entry.keys() for entry in shown["items"]]


@pytest.mark.slow
def test_the_tutorial():
    script = "trap 'kill $(jobs -p) 2>/dev/null; wait' EXIT\n" + code_blocks("docs/tutorial.md", "sh")
    result = subprocess.run(
        ["bash", "-ec", script.replace("8000", str(free_port())) + "wait"], capture_output=True, text=True, timeout=300
    )
    assert '"because"' in result.stdout, result.stderr
    assert re.search(r'"user":"newcomer".*"basis":"personal".*"job":1', result.stdout), result.stderr


@pytest.mark.slow
def test_the_evaluation_examples(tmp_path):
    for name in ("train.csv", "test.csv"):
        write_ratings(tmp_path / name, PLANTED.ratings)
    subprocess.run(["bash", "-ec", code_blocks("docs/cli.md", "console").replace("$ ", "")], check=True)
    assert {"out.csv", "best.toml"} <= {path.name for path in tmp_path.iterdir()}


@pytest.mark.slow
def test_the_python_example():
    names = {}
    exec(code_blocks("docs/python.md", "python"), names)
    assert PLANTED.best_rmse() < names["result"].rmse < PLANTED.ratings.events.values.std()
