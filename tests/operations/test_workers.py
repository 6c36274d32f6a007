"""Several workers, replicas and trainers on one store."""

import time
from collections import Counter
from contextlib import ExitStack
from functools import partial
from itertools import count

import pytest

from tests.operations.helpers import client_of_each_worker, listed, rate, read, repeating, version_of
from tests.processes import eventually, serving
from tests.serving import PLANTED, train

pytestmark = pytest.mark.slow

SWAPS = 100


def test_with_concurrent_writers_every_rating_reaches_every_worker_and_the_next_snapshot(trained, store):
    numbers, acknowledged, items = count(), [], PLANTED.ratings.item_ids

    def write(client):
        number = next(numbers)
        user, item = f"user {number // 4}", items[number % len(items)]  # the writers take turns at one user
        rate(client, user, item).raise_for_status()
        acknowledged.append((user, item))
        listed(client, user)  # which caches them as they are for now

    with ExitStack() as stack:
        server, replica = stack.enter_context(serving("--workers", 2)), stack.enter_context(serving())
        eventually(lambda: server.logged("waiting for jobs") and replica.logged("waiting for jobs"))
        clients = [*stack.enter_context(client_of_each_worker(server, 2)), replica.client]
        with repeating(*(partial(write, client) for client in clients)):
            eventually(lambda: len(acknowledged) > 100)
            assert server.finished_job(server.post("/v1/admin/retrain")["job"])["attempts"] == 1
            eventually(lambda: all(version_of(client) == "v2" for client in clients))
            enough = len(acknowledged) + 200
            eventually(lambda: len(acknowledged) > enough)

        unrated = {user: set(items) for user, _ in acknowledged}
        for user, item in acknowledged:
            unrated[user].remove(item)
        for user, expected in unrated.items():
            eventually(lambda user=user, expected=expected: all(set(listed(c, user)) == expected for c in clients))
        server.finished_job(server.post("/v1/admin/retrain")["job"])
    assert store.versions.active().ratings == len(PLANTED.ratings.events) + len(acknowledged)


def test_workers_follow_a_hundred_swaps_under_load_and_fail_no_request(trained, store):
    train(trained)
    answered = Counter()

    def ask(client, user):
        answer = read(client, "recommendations", user=user)
        answered[answer["model"]] += 1
        pair = {"user": user, "item": answer["items"][0]["item"]}
        rate(client, **pair).raise_for_status()
        assert pair["item"] not in listed(client, user)
        client.delete("/v1/ratings", params=pair).raise_for_status()
        time.sleep(0.01)

    with (
        serving("--workers", 2, "--no-trainer") as server,
        client_of_each_worker(server, 2) as clients,
        server.connect() as third,
        repeating(*(partial(ask, *each) for each in zip([*clients, third], ("8", "9", "new"), strict=True))),
    ):
        for swap in range(SWAPS):
            store.versions.activate(f"v{1 + swap % 2}")
            eventually(lambda swap=swap: len(server.logged("serving v")) == 2 * (swap + 2))
    assert answered.keys() == {"v1", "v2"}
