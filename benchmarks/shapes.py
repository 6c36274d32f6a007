"""Every model on synthetic ratings of six shapes: the cost of a fit, and of predicting a batch.

Each model has its default parameters but only 3 iterations, so a fit's start counts for more than it usually does.
Times are CPU time on one thread. Memory is the most that the fit allocates beside its data.
"""

import argparse
import time
import tracemalloc
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks.measure import print_table
from penchant.domain.arrays import Sparse
from penchant.domain.dataset import Dataset
from penchant.domain.errors import InputError
from penchant.domain.events import Events
from penchant.domain.features import Features
from penchant.domain.ids import Ids
from penchant.domain.scale import DEFAULT_SCALE
from penchant_trainer.fitting import fit_model
from penchant_trainer.models import MODELS, configure, model_class
from penchant_trainer.run import Run
from penchant_trainer.synthetic import GENRES, Generator

ITERATIONS, BATCH = 3, 100_000


def planted(users: int, items: int, ratings: int, *, heavy: bool = False) -> Dataset:
    """With `heavy`, the first user has rated every item, at random."""
    generator = Generator(users, items, ratings, rank=4, noise=0.5, seed=0)
    pieces = list(generator.pieces())
    if heavy:
        like = pieces[0].take(np.arange(items))
        pieces.append(replace(like, users=np.zeros(items, np.int32), items=np.arange(items, dtype=np.int32)))
    ids = [Ids.of([str(number) for number in range(count)]) for count in (users, items)]
    features = map(_features, (generator.user_genres, generator.item_genres))
    return Dataset(*ids, DEFAULT_SCALE, Events.joined(pieces).one_per_pair(), Events.empty(), *features)


def _features(genres: np.ndarray) -> Features:
    rows = Sparse(np.arange(len(genres) + 1), genres.astype(np.int32), np.ones(len(genres), np.float32))
    return Features(Ids.of(GENRES), {}, rows)


SHAPES: dict[str, Callable[[], Dataset]] = {
    "tiny": partial(planted, 30, 20, 200),
    "usual": partial(planted, 6_000, 3_000, 300_000),
    "tenfold": partial(planted, 60_000, 30_000, 3_000_000),
    "many-users": partial(planted, 1_000_000, 100, 3_000_000),
    "many-items": partial(planted, 100, 1_000_000, 3_000_000),
    "heavy-user": partial(planted, 6_000, 100_000, 300_000, heavy=True),
}


def batch(data: Dataset) -> Events:
    """Return pairs whose users and items are each as frequent as in the ratings."""
    some, others = map(data.ratings.take, np.random.default_rng(0).integers(len(data.ratings), size=(2, BATCH)))
    return replace(some, items=others.items)


def measure(name: str, data: Dataset, pairs: Events) -> str:
    model = configure(name, {"iterations": ITERATIONS} if "iterations" in model_class(name).model_fields else {})
    tracemalloc.start()
    start = time.process_time()
    try:
        scorer = fit_model(model, data, Run())
        seconds, megabytes = time.process_time() - start, tracemalloc.get_traced_memory()[1] / 2**20
    except InputError:
        return f"refuses in {time.process_time() - start:.2f}"
    finally:
        tracemalloc.stop()
    start = time.process_time()
    predicted = scorer.predict(pairs.users, pairs.items, pairs.times)
    milliseconds = 1000 * (time.process_time() - start)
    if not np.isfinite(predicted).all():
        raise AssertionError(f"{name} predicted a rating that is not finite")
    return f"{seconds:.2f} / {megabytes:.0f} / {milliseconds:.0f}"


def column(shape: str, models: list[str]) -> Iterator[str]:
    data = SHAPES[shape]()
    pairs = batch(data)
    yield from (f"{count:,}" for count in (*data.shape, len(data.ratings)))
    yield from (measure(name, data, pairs) for name in models)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS), metavar="MODEL")
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    chosen = parser.parse_args()
    list(column("tiny", chosen.models))  # loads the kernels
    columns = [list(column(shape, chosen.models)) for shape in chosen.shapes]
    print(f"Seconds to fit, with {ITERATIONS} iterations / peak MB / ms to predict {BATCH:,} pairs\n")
    print_table(["", *chosen.shapes], zip(["users", "items", "ratings", *chosen.models], *columns, strict=True))


if __name__ == "__main__":
    main()
