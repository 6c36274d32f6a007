"""The real `penchant` command and real servers on loopback. They take their settings from the environment."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

# PENCHANT_TEST_COMMAND points the tests at another installation, such as the wheel in a clean environment.
COMMAND = os.environ.get("PENCHANT_TEST_COMMAND", str(Path(sys.executable).with_name("penchant")))


def penchant(*arguments, check=True):
    """Run a command to its end."""
    result = subprocess.run([COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=600)
    assert "Traceback" not in result.stderr, result.stderr
    assert not check or result.returncode == 0, result.stderr
    return result


def penchant_json(*arguments):
    return json.loads(penchant(*arguments, "--json").stdout)


@contextmanager
def private_server(script, folder):
    """Yield a function that has a script of .ci act on a server of the test's own, and returns what it prints."""

    def server(action):
        command = [Path(__file__).parents[1] / ".ci" / script, action, folder]
        return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()

    try:
        yield server
    finally:
        server("remove")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def eventually(condition, seconds=180):
    """Return the first true result of `condition`. The limit only ends a test that would hang."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return result


def connect(port, key):
    headers = {"Authorization": f"Bearer {key}"}
    # It speaks no TLS, and loading certificates would cost more than most requests.
    return httpx.Client(
        base_url=f"http://127.0.0.1:{port}", headers=headers, timeout=120, trust_env=False, verify=False
    )


class Running:
    """A command that runs until it is stopped, in a process group of its own as a shell would run it."""

    def __init__(self, *arguments, program=COMMAND, **options):
        self._output = tempfile.NamedTemporaryFile()  # noqa: SIM115  (closed on exit)
        self.process = subprocess.Popen(
            [program, *map(str, arguments)], stdout=self._output, stderr=subprocess.STDOUT, process_group=0, **options
        )

    def output(self):
        return Path(self._output.name).read_text()

    def logged(self, message):
        """Return the log's whole lines whose message starts so."""
        lines = [json.loads(line) for line in self.output().split("\n")[:-1] if line.startswith("{")]
        return [line for line in lines if line["message"].startswith(message)]

    def is_running(self):
        assert self.process.poll() is None, self.output()
        return True

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self._output, self.process:
            self.process.terminate()
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(30)
            self.process.kill()


class Server(Running):
    """`penchant serve`, with a client that holds the admin key."""

    def __init__(self, *options, port=None):
        from penchant.settings import Settings

        self.port = port or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._key = Settings().keys().admin
        self.client = self.connect()
        super().__init__("serve", "--port", self.port, *options)

    def connect(self):
        return connect(self.port, self._key)

    def answers(self, path):
        with suppress(httpx.TransportError):
            return self.is_running() and self.client.get(path).is_success

    def get(self, path, **query):
        return self.client.get(path, params=query).raise_for_status().json()

    def post(self, path, body=None):
        return self.client.post(path, json=body).raise_for_status().json()

    def finished_job(self, job):
        def finished():
            found = self.get(f"/v1/admin/jobs/{job}")
            return found["state"] not in ("queued", "running") and found

        return eventually(finished)

    def __exit__(self, *_):
        self.client.close()
        super().__exit__()


@contextmanager
def serving(*options, ready=True, port=None):
    """Run a server until the block ends. Wait for its model, or with `ready=False` only for it to be alive."""
    with Server(*options, port=port) as server:
        eventually(lambda: server.answers("/readyz" if ready else "/healthz"))
        yield server
