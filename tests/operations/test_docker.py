"""The Dockerfile and the compose file. No image is built: their commands run here, in a folder that stands for /."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
import sqlalchemy as sa
import yaml

from penchant_trainer.synthetic import plant
from tests.databases import fresh_database
from tests.datasets import write_ratings
from tests.operations.helpers import rate, read, version_of
from tests.processes import Running, connect, eventually, free_port

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
DASK = "scheduler", "worker"


def tool(name, *arguments, **variables):
    if not shutil.which(name):
        pytest.skip(f"needs {name}: run .ci/tools")
    environment = {"PATH": os.environ["PATH"], **variables}
    return subprocess.run([name, *arguments], cwd=ROOT, env=environment, capture_output=True, text=True)


def compose_config(**variables):
    with tempfile.NamedTemporaryFile() as empty:  # in place of the developer's own .env
        return tool("docker-compose", "--env-file", empty.name, "config", **variables)


def test_the_linter_finds_nothing_to_warn_of():
    # Its slow checks would ask a registry about the base image.
    result = tool("tally", "lint", "--slow-checks", "off", "--fail-level", "warning", "--context", ".", "Dockerfile")
    assert result.returncode == 0, result.stdout + result.stderr


def test_compose_has_no_default_password():
    assert "set POSTGRES_PASSWORD" in compose_config().stderr
    services = yaml.safe_load(compose_config(POSTGRES_PASSWORD="chosen").stdout)["services"]
    assert (
        services["db"]["environment"]["POSTGRES_PASSWORD"] == services["api"]["environment"]["PGPASSWORD"] == "chosen"
    )
    assert "ports" not in services["db"]


def test_only_the_trainer_reaches_the_cluster_and_the_cluster_reaches_nothing():
    config = yaml.safe_load(compose_config(POSTGRES_PASSWORD="chosen", COMPOSE_PROFILES="cluster").stdout)
    services = config["services"]
    assert {name for name in services if "cluster" in services[name].get("networks", ())} == {*DASK, "trainer"}
    assert config["networks"]["cluster"]["internal"]
    for name in DASK:
        assert list(services[name]["networks"]) == services[name]["profiles"] == ["cluster"]
        assert not {"environment", "volumes", "ports"} & set(services[name])


class Image:
    """What the Dockerfile's instructions leave behind, with its paths, user, address and port swapped for ours."""

    def __init__(self, root):
        self.root, self.port, self.declared = root, free_port(), {}
        self.variables = os.environ | {"PATH": f"{os.environ['PATH']}:{Path(sys.executable).parent}"}
        self.folder = root
        text = re.sub(r"^#.*\n|\\\n", "", (ROOT / "Dockerfile").read_text(), flags=re.MULTILINE)
        for line in filter(None, self.localized(text).splitlines()):
            self._follow(*line.split(maxsplit=1))

    def localized(self, text):
        ours = {"10001": os.getuid(), "0.0.0.0": "127.0.0.1", "8000": self.port}
        ours |= {folder: f"{self.root}{folder}" for folder in ("/src", "/opt/", "/var/")}
        return re.sub("|".join(map(re.escape, ours)), lambda found: str(ours[found[0]]), text)

    def start(self, command, variables, entrypoint=None):
        [program] = entrypoint or json.loads(self.declared["ENTRYPOINT"])
        return Running(*command, program=program, cwd=self.folder, env=self.variables | variables)

    def run(self, command, variables):
        with self.start(command, variables) as running:
            assert running.process.wait() == 0, running.output()
            return running.output()

    def is_healthy(self):
        command = json.loads(self.declared["HEALTHCHECK"].partition("CMD")[2])
        return subprocess.run(command, env=self.variables, capture_output=True).returncode == 0

    def kernels(self):
        return set(Path(self.variables["NUMBA_CACHE_DIR"]).rglob("*.nbc"))

    def _follow(self, instruction, rest):
        if instruction == "WORKDIR":
            self.folder = Path(rest)
            self.folder.mkdir(parents=True, exist_ok=True)
        elif instruction == "RUN":
            subprocess.run(rest, shell=True, cwd=self.folder, env=self.variables, check=True)
        elif instruction == "ENV":
            self.variables |= dict(
                pair.split("=") for pair in shlex.split(rest.replace("$PATH", self.variables["PATH"]))
            )
        elif (instruction, rest) == ("COPY", ". ."):
            for name in re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE):
                (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, self.folder / name)
        elif instruction == "FROM" and self.folder != self.root:
            shutil.rmtree(self.folder)  # the next stage has none of the source
            self.folder = self.root
        else:
            self.declared[instruction] = rest


def serves_what_is_imported(image, variables):
    """Import enough for the trainer to start by itself, and ask each kind of question of what it makes."""
    key = json.loads(image.run(["keys", "--json"], variables))["admin_key"]
    image.run(["import", write_ratings(image.root / "ratings.csv", plant(300, 200, 20_000, seed=1).ratings)], variables)
    with connect(image.port, key) as client:
        eventually(lambda: version_of(client) == "v1")
        rate(client, "new", 1).raise_for_status()
        client.post("/v1/items", json={"item": "new", "attributes": {"year": 2000}}).raise_for_status()
        client.post("/v1/predictions", json={"pairs": [{"user": "new", "item": "new"}]}).raise_for_status()
        for user in ("1", "new", "stranger"):
            assert read(client, "predictions", user=user, item=2)["model"] == "v1"
            assert read(client, "recommendations", user=user, explain=True)["items"]
        assert read(client, "similar-items", item=1)["items"]
        assert client.get("/").is_success


def test_the_commands_build_a_service_that_runs_alone_and_composed_with_no_compiling(tmp_path):
    with fresh_database("postgres", tmp_path) as url:
        database = sa.make_url(url)
        cluster = {"COMPOSE_PROFILES": "cluster", "PENCHANT_CLUSTER": "tcp://scheduler:8786"}
        config = compose_config(POSTGRES_PASSWORD=database.password, **cluster).stdout
        config = re.sub(r"(?<=--host\n)( *- )scheduler|(?<=//)scheduler", r"\g<1>127.0.0.1", config)
        config = config.replace("8786", str(free_port()))
        ours = f"{database.host}:{database.port}/{database.database}"
        services = yaml.safe_load(config.replace("db:5432/penchant", ours))["services"]
        image = Image(tmp_path / "root")
        kernels = image.kernels()
        assert kernels
        assert not image.is_healthy()

        with image.start(json.loads(image.declared["CMD"]), {}) as alone:
            eventually(lambda: alone.is_running() and image.is_healthy())
            serves_what_is_imported(image, {})

        api, trainer = (
            (map(image.localized, services[name]["command"]), services[name]["environment"])
            for name in ("api", "trainer")
        )
        scheduler, worker = ((services[name]["command"], {}, services[name]["entrypoint"]) for name in DASK)
        with image.start(*scheduler), image.start(*worker) as working:
            eventually(lambda: working.is_running() and "Registered to" in working.output())
            with image.start(*api) as composed, image.start(*trainer):
                eventually(lambda: composed.is_running() and image.is_healthy())
                serves_what_is_imported(image, api[1])

    assert image.kernels() == kernels
