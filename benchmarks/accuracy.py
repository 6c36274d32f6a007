"""The RMSE of `gibbs` and of the `default` recipe, with default settings, on the public data sets.

The first table uses user, item and rating alone. The second adds what else a data set has, and compares the recipe
with its time-blind form where the latest tenth of the ratings is predicted from those before.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace

from benchmarks.attributes import with_attributes
from benchmarks.data import FILES, Split, reported_split
from benchmarks.measure import print_table, timed
from penchant.settings import Settings
from penchant_trainer.fitting import fit_scorer
from penchant_trainer.metrics import rmse
from penchant_trainer.recipe import Member, Recipe, load_recipe
from penchant_trainer.run import Run
from penchant_trainer.splits import Folds

GIBBS, DEFAULT = Recipe.of(Member.of("gibbs", {})), load_recipe("default")


def measure(recipe: Recipe, split: Split) -> list[str]:
    seconds, scorer = timed(lambda: fit_scorer(recipe, split.train, Run(threads=Settings().training_threads())))
    return [f"{rmse(scorer, split.test, split.train.scale):.4f}", f"{seconds:.1f}"]


def ratings_alone(name: str) -> list[str]:
    split = reported_split(name)
    return [name, *measure(GIBBS, split), *measure(DEFAULT, split)]


def with_time(names: list[str]) -> Iterator[list[str]]:
    blind = replace(DEFAULT, blend=DEFAULT.blend.model_copy(update={"sittings": False}))
    for name in names:
        split = reported_split(name, times=True)
        if split.train.ratings.times is not None:
            split = with_attributes(split, name)
            latest = Folds(split.train, 5, "time", seed=0)[-1]
            yield [name, measure(DEFAULT, split)[0], *(measure(each, Split(*latest))[0] for each in (DEFAULT, blind))]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", nargs="+", choices=FILES, default=list(FILES))
    names = parser.parse_args().data
    print_table(["data", "gibbs", "its s", "default", "its s"], map(ratings_alone, names))
    print_table(["data", "default, with time and attributes", "the future", "the future, time-blind"], with_time(names))
