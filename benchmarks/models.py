"""Every model with its default parameters on every data set: RMSE, seconds to fit on one thread, and peak memory.

A model is given all that the data set has, times and attributes included. A dash means that it refused the data.
"""

import argparse
from contextlib import suppress
from dataclasses import replace

import numpy as np

from benchmarks.attributes import with_attributes
from benchmarks.data import FILES, reported_split
from benchmarks.measure import Measured, isolated, print_table, timed
from penchant.domain.errors import InputError
from penchant_trainer.fitting import fit_model
from penchant_trainer.metrics import rmse, root_mean_square
from penchant_trainer.models import MODELS, configure
from penchant_trainer.run import Run

WARM_UP_RATINGS = 1000
COLUMNS = {"RMSE": "{0.accuracy:.4f}", "seconds": "{0.seconds:.1f}", "peak MB": "{0.megabytes:.0f}"}


def measure(name: str, data: str) -> Measured:
    split = with_attributes(reported_split(data, times=True), data)
    model, train = configure(name, {}), split.train
    quick = model.model_copy(update={"iterations": 1}) if "iterations" in type(model).model_fields else model
    fit_model(quick, replace(train, ratings=train.ratings.take(np.s_[:WARM_UP_RATINGS])), Run())  # loads the kernels
    seconds, scorer = timed(lambda: fit_model(model, train, Run()))
    return Measured(seconds, rmse(scorer, split.test, train.scale))


def global_mean(data: str) -> Measured:
    split = reported_split(data)
    return Measured(0, root_mean_square(split.test.values - split.train.ratings.values.mean()))


def measure_all(models: list[str], data: str) -> dict[str, Measured]:
    results = {"global mean": isolated(global_mean, data)}
    for name in models:
        with suppress(InputError):
            results[name] = isolated(measure, name, data)
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS), metavar="MODEL")
    parser.add_argument("--data", nargs="+", choices=FILES, default=list(FILES))
    chosen = parser.parse_args()
    results = [measure_all(chosen.models, data) for data in chosen.data]
    for title, cell in COLUMNS.items():
        names = ["global mean", *chosen.models] if title == "RMSE" else chosen.models
        rows = [[name, *(cell.format(each[name]) if name in each else "-" for each in results)] for name in names]
        print_table([title, *chosen.data], rows)


if __name__ == "__main__":
    main()
