"""Netflix-Prize size on one machine, with synthetic ratings and every core.

    python -m benchmarks.scale [--tables fit postgres] [--millions 20] [--keep FOLDER]

`fit` takes about 15 minutes and 8 GB, and needs cmfrec. `postgres` takes about 10, and needs wrk and
PENCHANT_TEST_POSTGRES_URL.
"""

import argparse
import json
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
import pyarrow.parquet as pq
from scipy.sparse import coo_matrix
from threadpoolctl import threadpool_limits

from benchmarks import load
from benchmarks.measure import Measured, command, isolated, print_table, timed
from benchmarks.planted import ITEMS, Planted, parsed, planted
from penchant.settings import Settings
from penchant_trainer.models.gibbs import Gibbs
from tests.databases import fresh_database
from tests.processes import eventually

SHORT_FIT = {"rank": 14, "iterations": 8}
CMFREC = {"k": 10, "lambda_": 2.0, "niter": 10, "use_cg": False}  # the planted rank; the rest chosen on 10,000,000
API_WORKERS = 2


def cmfrec(files: Planted, threads: int) -> Measured:
    from cmfrec import CMF

    def columns(path: Path) -> list[np.ndarray]:
        kinds = {"user": np.int32, "item": np.int32, "rating": np.float32}
        return [pq.read_table(path, columns=[name])[name].to_numpy().astype(kind) for name, kind in kinds.items()]

    (users, items, ratings), (*pairs, real) = columns(files.train), columns(files.test)
    matrix = coo_matrix((ratings, (users, items)), shape=(files.users + 1, ITEMS + 1))
    with threadpool_limits(threads, "openmp"):
        seconds, fitted = timed(lambda: CMF(**CMFREC, nthreads=threads, precompute_for_predictions=False).fit(matrix))
    return Measured(seconds, float(np.sqrt(np.mean((fitted.predict(*pairs).clip(1, 5) - real) ** 2))))


def fit(options: argparse.Namespace) -> None:
    small, large = planted(options.keep, 10), planted(options.keep, 100)
    small.evaluate("--test", small.test, iterations=1)  # fills the compile cache
    rows = []
    for files, parameters in (small, {}), (large, {}), (large, SHORT_FIT):
        seconds, megabytes, result = files.evaluate("--test", files.test, **parameters)
        cost = result["fit_seconds"] / files.ratings / Gibbs(**parameters).iterations * 1e9
        figures = f"{seconds:.0f}", f"{result['fit_seconds']:.1f}", f"{cost:.1f}", f"{megabytes:.0f}"
        rows.append([files, f"gibbs {parameters or ''}", *figures, f"{result['rmse']:.4f}"])
    peer = isolated(cmfrec, large, Settings().training_threads())
    cost = peer.seconds / large.ratings / CMFREC["niter"] * 1e9
    figures = "", f"{peer.seconds:.1f}", f"{cost:.1f}", f"{peer.megabytes:.0f}", f"{peer.accuracy:.4f}"
    rows.append([large, f"cmfrec {CMFREC}", *figures])
    print_table(
        ["ratings", "model", "whole s", "fit s", "ns a rating and sweep", "peak MB", "RMSE", "best possible"],
        [[f"{files.ratings:,}", *cells, f"{files.best_rmse:.4f}"] for files, *cells in rows],
    )
    seconds, megabytes, _ = large.evaluate(iterations=2)
    print(f"Five folds of {large.ratings:,}, with two sweeps each, took {seconds:.0f} s and {megabytes:.0f} MB.\n")


def postgres(options: argparse.Namespace) -> None:
    files = planted(options.keep, options.millions)
    with TemporaryDirectory() as home, fresh_database("postgres", Path(home)) as url:
        settings = {"PENCHANT_HOME": home, "PENCHANT_DATABASE_URL": url, "PENCHANT_API_KEY": load.KEY}
        stages = {"import": command("import", files.train, **settings)}
        stages["train"] = command("train", *options.train.split(), "--json", **settings)
        version = json.loads(stages["train"][2])
        artifact = sum(path.stat().st_size for path in Path(home).rglob("*.npy")) / 2**20
        print_table(["stage", "s", "peak MB"], [[name, f"{s:.1f}", f"{mb:.0f}"] for name, (s, mb, _) in stages.items()])
        print(f"Held-out RMSE {version['rmse']:.4f}; fitting {version['seconds']:.0f} s; artifact {artifact:.0f} MB.\n")
        _serve(files, settings)


def _serve(files: Planted, settings: dict[str, str]) -> None:
    start = time.perf_counter()
    with load.running("penchant_cli", "serve", "--no-trainer", "--workers", str(API_WORKERS), **settings) as server:
        eventually(lambda: server.client.get("/readyz").is_success)
        ready = time.perf_counter() - start
        loads = {
            path: server.measure(load.Requests(files.users, ITEMS, path), 5)
            for path in ("/v1/predictions?user=$user&item=$item", "/v1/recommendations?user=$user")
        }
        parent = psutil.Process(server.process.pid)
        megabytes = sum(each.memory_full_info().pss for each in [parent, *parent.children(recursive=True)]) / 2**20
    print(f"{API_WORKERS} workers were ready in {ready:.1f} s, and took {megabytes:.0f} MB in all under load.\n")
    print_table(
        ["request", "a second", "p99 ms", "failed"],
        [[path, f"{each.per_second:,.0f}", f"{each.p99_ms:.1f}", each.failed] for path, each in loads.items()],
    )


TABLES = {"fit": fit, "postgres": postgres}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=TABLES)
    parser.add_argument("--millions", type=int, default=20, help="of ratings that go through PostgreSQL")
    parser.add_argument("--train", default="", help="options for `penchant train`, in one argument")
    with parsed(parser) as chosen:
        for table in chosen.tables:
            TABLES[table](chosen)
