"""Load on a server, its workers one by one, and trainers that stop at a chosen point."""

import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from threading import Event
from uuid import uuid4

from tests.processes import Running, eventually

ENDLESS = {"name": "endless", "members": [{"model": "als", "iterations": 10_000}] * 100}


@contextmanager
def repeating(*actions):
    """Repeat each action in a thread of its own for as long as the block. What one raises is raised at its end."""
    stopping = Event()

    def repeat(action):
        while not stopping.is_set():
            action()

    with ThreadPoolExecutor(len(actions)) as pool:
        threads = [pool.submit(repeat, action) for action in actions]
        try:
            yield
        finally:
            stopping.set()
    for thread in threads:
        thread.result()


def read(client, path, **query):
    return client.get(f"/v1/{path}", params=query).raise_for_status().json()


def listed(client, user):
    """Return all the items that may be recommended to the user."""
    return [entry["item"] for entry in read(client, "recommendations", user=user, n=1000)["items"]]


def rate(client, user, item, rating=3):
    return client.post("/v1/ratings", json={"user": user, "item": item, "rating": rating})


def version_of(client):
    return client.get("/readyz").json().get("model")


@contextmanager
def client_of_each_worker(server, count):
    """Yield clients whose connections lead to different workers. One left idle for seconds may connect to another."""
    clients = {}

    def find_another():
        client, mark = stack.enter_context(server.connect()), uuid4().hex
        client.get("/healthz", headers={"X-Request-ID": mark})
        [line] = eventually(lambda: [line for line in server.logged("request") if line.get("request_id") == mark])
        if clients.setdefault(line["process"], client) is not client:
            client.close()
        return len(clients) == count

    with ExitStack() as stack:
        eventually(lambda: len(server.logged("Application startup complete")) == count)
        eventually(find_another)
        yield list(clients.values())


@contextmanager
def trainer_frozen_at(point):
    """Yield a real trainer once it has stopped itself at this point of a job. `thaw` lets it go on."""
    with Running(Path(__file__).with_name("freezing_trainer.py"), point, program=sys.executable) as trainer:
        eventually(lambda: trainer.is_running() and state_of(trainer.process.pid) == "T")
        try:
            yield trainer
        finally:
            thaw(trainer)


def thaw(trainer):
    trainer.process.send_signal(signal.SIGCONT)


def state_of(pid):
    """Return a process's state as `ps` shows it, or None if it has ended."""
    try:
        state = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except (FileNotFoundError, ProcessLookupError):
        return None
    return None if state == "Z" else state


def children_of(pid):
    return {int(child) for file in Path(f"/proc/{pid}/task").glob("*/children") for child in file.read_text().split()}
