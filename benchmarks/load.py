"""Servers on loopback, and wrk's load on them. Needs Linux."""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import httpx

KEY = "benchmark"
CONNECTIONS = 16
LONGEST_SECONDS = 1_800

SCRIPT = """
wrk.headers["Authorization"] = "Bearer %(key)s"
wrk.headers["Content-Type"] = "application/json"
local path, body = [==[%(path)s]==], [==[%(body)s]==]
request = function()
  local drawn = {user = math.random(%(users)d), item = math.random(%(items)d), rating = math.random(5)}
  if body == "" then return wrk.format("GET", (path:gsub("%%$(%%a+)", drawn))) end
  return wrk.format("POST", path, nil, (body:gsub("%%$(%%a+)", drawn)))
end
done = function(all, latency)
  local e = all.errors
  local failed = e.connect + e.read + e.write + e.status + e.timeout
  print(string.format("[%%d, %%d, %%d, %%d]", all.requests, all.duration, latency:percentile(99), failed))
end
"""


class Requests(NamedTuple):
    """$user, $item and $rating are drawn anew for each request, from 1 up. One with a body is a POST."""

    users: int
    items: int
    path: str
    body: str = ""


@dataclass
class Load:
    per_second: float = 0
    p99_ms: float = 0
    failed: int = 0
    cpu_us: float = 0  # of the server, for each request


@dataclass
class Server:
    process: subprocess.Popen[bytes]
    client: httpx.Client = field(repr=False)

    def measure(self, requests: Requests, seconds: float) -> Load:
        for length in (min(seconds, 1), seconds):  # the first warms it up
            with self.loaded(requests) as load:
                time.sleep(length)
            self.client.get("/openapi.json", timeout=120)  # a slow server first works off what it was sent
        return load

    @contextmanager
    def loaded(self, requests: Requests) -> Iterator[Load]:
        """Send requests for as long as the block lasts. The figures are filled in at its end."""
        load, cpu_before = Load(), self._cpu_seconds()
        with tempfile.NamedTemporaryFile("w", suffix=".lua") as script:
            print(SCRIPT % {"key": KEY, **requests._asdict()}, file=script, flush=True)
            options = ["-t1", f"-c{CONNECTIONS}", f"-d{LONGEST_SECONDS}", "--timeout", "10", "-s", script.name]
            with subprocess.Popen(["wrk", *options, str(self.client.base_url)], stdout=subprocess.PIPE) as wrk:
                try:
                    yield load
                finally:
                    wrk.send_signal(signal.SIGINT)
                count, microseconds, p99, load.failed = json.loads(wrk.communicate()[0].splitlines()[-1])
        load.per_second, load.p99_ms = count / microseconds * 1e6, p99 / 1e3
        load.cpu_us = (self._cpu_seconds() - cpu_before) / max(count, 1) * 1e6

    def _cpu_seconds(self) -> float:
        user, system = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


@contextmanager
def running(module: str, *arguments: str, **environment: object) -> Iterator[Server]:
    """Run `python -m module arguments --port PORT` until the block ends."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    line = [sys.executable, "-m", module, *arguments, "--port", str(port)]
    variables = os.environ | {name: str(value) for name, value in environment.items()}
    with (
        tempfile.TemporaryFile("w+") as log,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", headers={"Authorization": f"Bearer {KEY}"}) as client,
        subprocess.Popen(line, env=variables, stdout=log, stderr=log) as process,
    ):
        try:
            while not _answers(client):
                if process.poll() is not None:
                    log.seek(0)
                    raise RuntimeError(f"{module} did not start:\n{log.read()}")
                time.sleep(0.2)
            yield Server(process, client)
        finally:
            process.terminate()


def _answers(client: httpx.Client) -> bool:
    with suppress(httpx.TransportError):
        return client.get("/openapi.json").is_success
    return False
