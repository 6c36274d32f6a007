"""Every route over loopback, on a tiny store, a usual one and odd shapes, all synthetic.

    python -m benchmarks.routes [tiny usual users items heavy] [--keep FOLDER]

A cell is the milliseconds of a request and, in brackets, the longest that /healthz waited meanwhile. Both are the
least of three tries. User 1 has the most ratings. With --keep, a second run does not import and train again.
"""

import argparse
import shutil
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import httpx
import numpy as np
import orjson

from benchmarks.load import KEY, running
from benchmarks.measure import command, print_table, timed
from penchant.api.fields import MAX_BATCH, MAX_N, MAX_OFFSET
from penchant.domain.scale import DEFAULT_SCALE
from penchant.settings import Settings
from penchant.store import Store
from penchant_trainer.synthetic import plant

TRIES = 3


class Shape(NamedTuple):
    users: int
    items: int
    ratings: int
    of_first_user: int = 0  # at least


SHAPES = {
    "tiny": Shape(50, 30, 500),
    "usual": Shape(6_000, 4_000, 1_000_000),
    "users": Shape(1_000_000, 100, 2_000_000),
    "items": Shape(100, 1_000_000, 500_000),
    "heavy": Shape(5_000, 120_000, 400_000, 100_000),
}


class Call(NamedTuple):
    request: str  # the method and the address
    note: str = ""
    body: object = None
    after: "Call | None" = None  # made before each try, and not timed

    def send(self, client: httpx.Client) -> None:
        content = None if self.body is None else orjson.dumps(self.body)
        client.request(*self.request.split(), content=content, timeout=120).raise_for_status()


def calls(shape: Shape, attempt: int) -> Iterator[Call]:
    """Reads come first, as writes change the users. Each attempt writes other values, and uses another filter."""
    rng, top, typical = np.random.default_rng(attempt), "GET /v1/recommendations?user=", shape.users // 2
    users, items = ([str(1 + n) for n in rng.integers(count, size=MAX_BATCH)] for count in shape[:2])
    pairs = [{"user": user, "item": item} for user, item in zip(users, items, strict=True)]
    rated = [{"item": item, "rating": 1 + attempt} for item in items]
    one_more = Call("POST /v1/ratings", "one", {"user": "1", "item": "2", "rating": 1 + attempt})
    yield from map(Call, ["GET /healthz", "GET /readyz", "GET /metrics", "GET /v1/predictions?user=1&item=2"])
    yield Call("POST /v1/predictions", "10,000 pairs", {"pairs": pairs})
    yield Call(f"{top}{typical}", "a typical user")
    yield from (Call(f"{top}1{options}") for options in ("", "&explain=true", f"&n={MAX_N}&offset={MAX_OFFSET}"))
    yield Call(f"{top}1&n=100&explain=true")
    yield Call(f"{top}{typical}&filter=genres:Drama&filter=year:{1990 + attempt}..", "a new filter")
    yield Call("POST /v1/recommendations", "10,000 to exclude", {"user": typical, "exclude": items})
    yield Call("POST /v1/recommendations", "10,000 candidates", {"user": typical, "candidates": items})
    yield Call("POST /v1/recommendations", "a visitor with 10 ratings", {"ratings": rated[:10]})
    yield Call("POST /v1/recommendations", "a visitor with 10,000", {"ratings": rated})
    reads = "similar-items?item=2 ratings?user=1 items?item=2 items?search=golden+garden users?user=1"
    yield from (Call(f"GET /v1/{address}") for address in reads.split())
    reads = "overview scale users?prefix=1 user-summary?user=1 map models jobs"
    yield from (Call(f"GET /v1/admin/{address}") for address in reads.split())
    yield Call("POST /v1/admin/models/v1/activate")
    yield from map(Call, ["POST /v1/admin/retrain", "GET /v1/admin/jobs/1", "POST /v1/admin/jobs/1/cancel"])
    yield Call("DELETE /v1/admin/hold")
    yield one_more
    yield Call(f"{top}1", "just after a rating", after=one_more)
    yield Call(f"{top}1", "and again")
    yield Call("DELETE /v1/ratings?user=1&item=2", after=one_more)
    yield Call("POST /v1/interactions", "one", pairs[0])
    yield Call("POST /v1/items", "one", {"item": "2", "attributes": {"year": 2000 + attempt}})
    yield Call("POST /v1/items", "a new one", {"item": f"new{attempt}", "attributes": {"year": 2000}})
    yield Call("POST /v1/items", "10,000", [{"item": item, "attributes": {"stock": attempt}} for item in items])
    yield Call("POST /v1/users", "10,000", [{"user": user, "attributes": {"age": attempt}} for user in users])
    yield Call("POST /v1/interactions", "10,000", pairs)
    many = Call("POST /v1/ratings", "10,000", [pair | {"rating": 1 + attempt} for pair in pairs])
    yield many
    yield Call("POST /v1/predictions", "10,000 pairs, just after those", {"pairs": pairs}, many)
    yield Call(f"DELETE /v1/users?user={2 + attempt}")


def prepare(home: Path, shape: Shape) -> None:
    planted = plant(*shape[:3])
    events, extra = planted.ratings.events, shape.of_first_user
    users, items = events.users.copy(), events.items.copy()
    users[:extra], items[:extra] = 0, np.arange(extra)
    ratings = replace(planted.ratings, events=replace(events, users=users, items=items).one_per_pair())
    with Store.open(Settings(home=home)) as store:
        store.imports.ratings(ratings, DEFAULT_SCALE)
        store.imports.items(planted.items)
        store.imports.users(planted.users[:1])
    command("train", "--model", "als-bias", "--param", "iterations=3", PENCHANT_HOME=home)


def measure(home: Path, shape: Shape) -> dict[str, str]:
    started = time.perf_counter()
    with (
        running("penchant_cli", "serve", "--no-trainer", PENCHANT_HOME=home, PENCHANT_ADMIN_KEY=KEY) as server,
        ThreadPoolExecutor(1) as caller,
    ):
        cells = {"`penchant serve` is ready": f"{1e3 * (time.perf_counter() - started):,.0f}"}

        def once(call: Call) -> tuple[float, float]:
            if call.after:
                call.after.send(server.client)
            answered, waits = caller.submit(timed, lambda: call.send(server.client)), [0.0]
            while wait([answered], 0.002).not_done:
                waits.append(timed(lambda: server.client.get("/healthz", timeout=120))[0])
            return answered.result()[0], max(waits)

        for tries in zip(*(calls(shape, attempt) for attempt in range(TRIES)), strict=True):
            milliseconds, waited = 1e3 * np.min([once(call) for call in tries], axis=0)
            name = f"{tries[0].request.partition('?')[0]}, {tries[0].note}" if tries[0].note else tries[0].request
            cells[name] = f"{milliseconds:,.0f}" + (f" ({waited:,.0f})" if waited else "")
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shapes", nargs="*", metavar="shape", help=", ".join(SHAPES))
    parser.add_argument("--keep", type=Path, help="where to keep the trained stores")
    options, columns = parser.parse_args(), {}
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.shapes or SHAPES:
            shape, home = SHAPES[name], (options.keep or Path(scratch)) / name
            if not home.exists():
                prepare(home, shape)
            heading = f"{name}: {shape.users:,} users, {shape.items:,} items"
            columns[heading] = measure(shutil.copytree(home, Path(scratch, f"{name}-served")), shape)
    rows = next(iter(columns.values()))
    print_table(["ms", *columns], [[row, *(cells[row] for cells in columns.values())] for row in rows])


if __name__ == "__main__":
    main()
