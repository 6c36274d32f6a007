"""Serving speed beside the peers': one worker, wrk on loopback, users drawn at random, keys and metrics on.

    python -m benchmarks.serving [prediction top large write retrain] [--seconds 10] [--keep FOLDER]

It needs wrk and the `peers` dependency group. With --keep, a second run does not import and train again.
"""

import argparse
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks import data
from benchmarks.load import KEY, Load, Requests, Server, running
from benchmarks.measure import command, print_table
from penchant.domain.events import Events
from penchant.service.service import Service
from penchant.settings import Settings
from penchant_trainer.synthetic import plant

PREDICT, TOP = "/v1/predictions?user=$user&item=$item", "/v1/recommendations?user=$user"
RATE = "/v1/ratings", '{"user": $user, "item": $item, "rating": $rating}'
LARGE_USERS, LARGE_ITEMS = 50_000, 1_000_000

Row = tuple[str, str, Load, Load]  # the work, the peer, its figures and ours


class Bench(NamedTuple):
    """A ratings file, and a home that has been trained on it."""

    folder: Path
    users: int
    items: int
    seconds: float

    @classmethod
    def prepare(cls, folder: Path, ratings: Callable[[], Events], seconds: float, *training: str) -> "Bench":
        file = folder / "ratings.csv"
        if not (folder / "home" / "artifacts").exists():
            folder.mkdir(parents=True, exist_ok=True)
            events = ratings()
            columns = {"user": events.users + 1, "item": events.items + 1, "rating": events.values}
            pd.DataFrame(columns).to_csv(file, index=False)
            command("import", file, PENCHANT_HOME=folder / "home")
            command("train", *training, PENCHANT_HOME=folder / "home")
        users, items = pd.read_csv(file, usecols=["user", "item"]).max()
        return cls(folder, users, items, seconds)

    def requests(self, *request: str) -> Requests:
        return Requests(self.users, self.items, *request)

    @contextmanager
    def penchant(self, *options: str) -> Iterator[Server]:
        with tempfile.TemporaryDirectory(dir=self.folder) as home:
            shutil.copytree(self.folder / "home", home, dirs_exist_ok=True)
            with running("penchant_cli", "serve", *options, PENCHANT_HOME=home, PENCHANT_ADMIN_KEY=KEY) as server:
                yield server

    def compare(self, work: str, peers: dict[str, str], *request: str) -> Iterator[Row]:
        requests = self.requests(*request)
        with self.penchant("--no-trainer") as server:
            ours = server.measure(requests, self.seconds)
        for peer, factory in peers.items():
            line = [f"benchmarks.serving_peers:{factory}", "--factory", "--no-access-log", "--no-server-header"]
            with (
                tempfile.TemporaryDirectory(dir=self.folder) as scratch,
                running(
                    "uvicorn",
                    *line,
                    "--no-proxy-headers",
                    PEER_RATINGS=self.folder / "ratings.csv",
                    PEER_DATABASE=Path(scratch, "peer.db"),
                    OPENBLAS_NUM_THREADS=1,
                ) as server,
            ):
                yield work, peer, server.measure(requests, self.seconds), ours


def prediction(bench: Bench) -> Iterator[Row]:
    peers = {"an endpoint that does nothing": "nothing", "Surprise, def": "surprise_prediction"}
    return bench.compare("predicted rating", peers, PREDICT)


def top(bench: Bench) -> Iterator[Row]:
    peers = {"implicit, async def": "implicit_async", "implicit, def": "implicit_def", "Surprise": "surprise_top"}
    return bench.compare(f"top 10 of {bench.items:,}", peers, TOP)


def large(bench: Bench) -> Iterator[Row]:
    work = f"top 10 of {bench.items:,}, {_share_of_exact(bench):.0%} of the exact"
    return bench.compare(work, {"implicit, exact": "implicit_async"}, TOP)


def write(bench: Bench) -> Iterator[Row]:
    return bench.compare("one durable rating", {"one synced SQLite commit each": "sqlite_commit"}, *RATE)


def retrain(bench: Bench) -> Iterator[Row]:
    with bench.penchant() as server:
        idle = server.measure(bench.requests(TOP), bench.seconds)
        with server.loaded(bench.requests(TOP)) as busy:
            job = server.client.post("/v1/admin/retrain").headers["location"]
            while (state := server.client.get(job, timeout=60).json()["state"]) in ("queued", "running"):
                time.sleep(0.5)
            time.sleep(2)
        if server.client.get("/readyz").json()["model"] != "v2":
            raise RuntimeError(f"the model did not swap; its job is {state}")
    yield "top 10 through a retrain and a swap", "the idle service", idle, busy


def _share_of_exact(bench: Bench) -> float:
    with Service(Settings(home=bench.folder / "home")) as service:
        recommender = service.model.live().catalogue.recommender
    everything, shares = np.arange(recommender.item_count, dtype=np.int32), []
    for user in np.random.default_rng(0).choice(len(recommender.user_ids), 50).tolist():
        profile = recommender.trained_profile(user)
        served, exact = recommender.top(profile, 10), recommender.top(profile, 10, candidates=everything)
        shares.append(np.isin(exact.items, served.items).mean())
    return float(np.mean(shares))


def _movielens() -> Events:
    return data.read(data.FILES["ml-1m"]).events


def _large_catalogue() -> Events:
    """Planted ratings, in which the first rows are dealt out so that every item has one."""
    events = plant(LARGE_USERS, LARGE_ITEMS, 3 * LARGE_ITEMS).ratings.events
    items, rows = events.items.copy(), np.random.default_rng(0).choice(len(events), LARGE_ITEMS, replace=False)
    items[rows] = np.arange(LARGE_ITEMS)
    return replace(events, items=items).one_per_pair()


ROWS = {row.__name__: row for row in (prediction, top, large, write, retrain)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("rows", nargs="*", choices=ROWS)
    parser.add_argument("--seconds", type=float, default=10, help="how long each server is under load")
    parser.add_argument("--keep", type=Path, help="where to keep the trained stores")
    options, table = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        for name in options.rows or ROWS:
            if name == "large":
                bench = Bench.prepare(folder / "large", _large_catalogue, options.seconds, "--model", "als-bias")
            else:
                bench = Bench.prepare(folder / "ml-1m", _movielens, options.seconds)
            for work, peer, theirs, ours in ROWS[name](bench):
                ratio = f"{ours.per_second / theirs.per_second:.2f}"
                table.append([work, peer, *_cells(theirs), *_cells(ours), ratio, theirs.failed + ours.failed])
    figures = [f"{whose} {figure}" for whose in ("its", "our") for figure in ("requests/s", "p99 ms", "CPU µs")]
    print_table(["work", "peer", *figures, "times faster", "failed"], table)


def _cells(load: Load) -> list[str]:
    return [f"{load.per_second:,.0f}", f"{load.p99_ms:.1f}", f"{load.cpu_us:,.0f}"]


if __name__ == "__main__":
    main()
