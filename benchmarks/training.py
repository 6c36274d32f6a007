"""Training speed beside myFM, SMURFF and cmfrec, and on two threads against one.

`--rows` picks some. Each myFM row takes about ten minutes, nearly all of it myFM's.
"""

import argparse
import json
import multiprocessing
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks import training_peers as peers
from benchmarks.data import reported_split, tables
from benchmarks.measure import Comparison, Measured, command, isolated, print_comparisons, timed
from penchant_trainer.fitting import fit_model
from penchant_trainer.metrics import rmse
from penchant_trainer.models import configure
from penchant_trainer.run import Run

# Enough to pass myFM's final RMSE. Like the settings below, they were chosen on validation rows.
SHORT_FITS = {"cil": {"rank": 14, "iterations": 16}, "ml-1m": {"rank": 30, "iterations": 18}}
ALS_PENALTIES = {14: 14.0, 50: 24.0}
SMURFF = {"burn_in": 5, "precision": 1.5}


def ours(data: str, model: str, parameters: dict, threads: int = 1, repeats: int = 3) -> Measured:
    split, configured = reported_split(data), configure(model, parameters)
    seconds, scorer = timed(lambda: fit_model(configured, split.train, Run(threads=threads)), repeats)
    return Measured(seconds, rmse(scorer, split.test, split.train.scale))


def myfm_on_cil() -> Iterator[Comparison]:
    short = SHORT_FITS["cil"]
    fit = isolated(ours, "cil", "gibbs", short)
    options = [word for name, value in short.items() for word in ("--param", f"{name}={value}")]
    with TemporaryDirectory() as folder:
        train, test = _files("cil", Path(folder))
        arguments = "evaluate", train, "--test", test, "--model", "gibbs", *options, "--json"
        whole = _process(*arguments, PENCHANT_THREADS=1, OPENBLAS_NUM_THREADS=1)
    theirs = isolated(peers.myfm, "cil", 16)
    yield Comparison("CIL: reach its RMSE", "myFM, rank 16", theirs, fit)
    yield Comparison("CIL: the same, all of `penchant evaluate`", "myFM, rank 16", theirs, whole)


def myfm_on_ml_1m() -> Iterator[Comparison]:
    fit = isolated(ours, "ml-1m", "gibbs", SHORT_FITS["ml-1m"])
    with TemporaryDirectory() as folder:
        settings = {"PENCHANT_HOME": Path(folder, "home"), "PENCHANT_THREADS": 2}
        command("import", _files("ml-1m", Path(folder))[0], **settings)
        whole = _process("train", "--json", **settings)
    theirs = isolated(peers.myfm, "ml-1m", 32)
    yield Comparison("ML-1M: reach its RMSE", "myFM, rank 32", theirs, fit)
    yield Comparison("ML-1M: all of `penchant train`, two threads (its own hold-out)", "myFM, rank 32", theirs, whole)


def smurff() -> Iterator[Comparison]:
    sides = isolated(peers.smurff, "ml-1m", 16, 100, **SMURFF), isolated(ours, "ml-1m", "gibbs", {"rank": 14})
    yield Comparison("ML-1M: 100 Gibbs sweeps, rank 14 and biases", "SMURFF, rank 16", *sides)


def cmfrec() -> Iterator[Comparison]:
    for rank, penalty in ALS_PENALTIES.items():
        theirs = min(isolated(peers.cmfrec, "ml-1m", rank, 15, penalty, solver) for solver in (True, False))
        parameters = {"rank": rank, "iterations": 15, "standardize": False}
        parameters |= {"user_regularization": penalty, "item_regularization": penalty}
        fit = isolated(ours, "ml-1m", "als-bias", parameters)
        yield Comparison(f"ML-1M: ALS with biases, 15 sweeps, rank {rank}", "cmfrec, its faster solver", theirs, fit)


def threads() -> Iterator[Comparison]:
    for data in "cil", "ml-1m":
        one, two = (isolated(ours, data, "gibbs", {}, count) for count in (1, 2))
        if one.accuracy != two.accuracy:
            raise AssertionError(f"one thread gave {one.accuracy}, and two {two.accuracy}")
        yield Comparison(f"{data}: `gibbs` on two threads", "one thread", one, two)


def _process(*arguments: object, **environment: object) -> Measured:
    command(*arguments, **environment)  # fills the compile cache
    seconds, megabytes, output = command(*arguments, **environment)
    return Measured(seconds, json.loads(output)["rmse"], megabytes)


def _files(data: str, folder: Path) -> tuple[Path, Path]:
    """Write the training and test rows in another process: a child's peak memory starts from its parent's."""
    paths = folder / "train.csv", folder / "test.csv"
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        pool.apply(_write, (data, paths))
    return paths


def _write(data: str, paths: tuple[Path, Path]) -> None:
    for table, path in zip(tables(data), paths, strict=True):
        events = table.events
        users, items = np.take(table.user_ids, events.users), np.take(table.item_ids, events.items)
        rows = (f"{user},{item},{rating:g}\n" for user, item, rating in zip(users, items, events.values, strict=True))
        path.write_text("user,item,rating\n" + "".join(rows))


ROWS = {"smurff": smurff, "cmfrec": cmfrec, "threads": threads, "myfm-cil": myfm_on_cil, "myfm-ml-1m": myfm_on_ml_1m}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=ROWS)
    for row in parser.parse_args().rows:
        print_comparisons(ROWS[row]())
