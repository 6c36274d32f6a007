"""What only a real server shows."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from threading import Event

import httpx
import pytest

from penchant.store import Store
from tests.processes import eventually, serving
from tests.serving import train

pytestmark = pytest.mark.slow

PREDICTION = "/v1/predictions?user=1&item=1"


def test_metrics_add_up_over_workers_and_every_log_line_is_json_with_no_key(trained):
    with serving("--workers", 2, "--no-trainer") as server:
        sent = 0

        def lines():
            return [json.loads(line) for line in server.output().splitlines()[1:]]  # the first says where it listens

        def both_have_answered():
            nonlocal sent
            sent += 1
            server.client.get(PREDICTION, headers={"Connection": "close", "X-Request-ID": "counted"}).raise_for_status()
            return len({line["process"] for line in lines() if line.get("request_id") == "counted"}) == 2

        eventually(both_have_answered)

        assert (
            f'penchant_answers_total{{basis="personal",kind="prediction"}} {sent}.0'
            in server.client.get("/metrics").text
        )
        assert trained.keys().admin not in server.output()


def test_a_write_under_way_is_finished_when_the_server_is_told_to_stop(trained):
    with serving("--no-trainer") as server, Store.open(trained) as store, ThreadPoolExecutor() as pool:
        body, is_sending = b'{"user": "new", "item": 1, "rating": 3}', Event()

        def slowly():
            yield body[:10]
            is_sending.set()
            eventually(lambda: "Waiting for connections to close" in server.output())
            yield body[10:]

        answer = pool.submit(server.client.post, "/v1/ratings", content=slowly())
        is_sending.wait()
        server.get("/healthz")  # by now it has read the start of the write
        server.process.terminate()

        assert answer.result().status_code == 200
        assert server.process.wait(30) == 0
        assert len(store.users.history("new").ratings) == 1


@contextmanager
def under_load(server):
    """Read and write from several threads for as long as the block. Any failed request is raised at its end."""
    stopping = Event()

    def send(user):
        with httpx.Client(base_url=server.url, headers=server.client.headers, timeout=120, trust_env=False) as client:
            while not stopping.is_set():
                best = client.get("/v1/recommendations", params={"user": user}).raise_for_status().json()["items"][0]
                pair = {"user": user, "item": best["item"]}
                client.post("/v1/ratings", json=pair | {"rating": 3}).raise_for_status()
                after = client.get("/v1/recommendations", params={"user": user}).raise_for_status().json()["items"]
                assert best["item"] not in [entry["item"] for entry in after]
                client.delete("/v1/ratings", params=pair).raise_for_status()

    with ThreadPoolExecutor() as pool:
        senders = [pool.submit(send, user) for user in ("8", "9", "new")]
        try:
            yield
        finally:
            stopping.set()
    for sender in senders:
        sender.result()


def footprint(server):
    """Return the server's resident megabytes, and how many artifact files it has mapped."""
    process = Path(f"/proc/{server.process.pid}")
    kilobytes = re.search(r"VmRSS:\s*(\d+)", (process / "status").read_text())[1]
    return int(kilobytes) / 1024, (process / "maps").read_text().count(".npy")


def test_a_hundred_swaps_under_load_fail_no_request_and_leave_memory_flat(trained):
    train(trained)
    with serving("--no-trainer") as server:
        files = footprint(server)[1]

        def swap(times):
            with under_load(server):
                for turn in range(times):
                    version = f"v{1 + turn % 2}"
                    server.client.post(f"/v1/admin/models/{version}/activate").raise_for_status()
                    assert server.get("/readyz")["model"] == version
            return footprint(server)

        (before, _), (after, mapped) = swap(10), swap(100)

    assert after < before + 10
    assert 0 < mapped <= 2 * files
