"""`bfm` beside the same model in myFM, on ML-100K and one thread: rank 10, the last 280 of 300 sweeps."""

import numpy as np
from scipy.sparse import csr_matrix, eye_array, hstack

from benchmarks.beside_surprise import ours
from benchmarks.data import reported_split
from benchmarks.measure import Comparison, Measured, isolated, print_comparisons, timed
from penchant.domain.events import Events
from penchant_trainer.metrics import root_mean_square

RANK, ITERATIONS, SAMPLES = 10, 300, 280


def theirs(count: bool) -> Measured:
    from myfm import MyFMRegressor

    split = reported_split("ml-100k")
    train, test, sizes = split.train.ratings, split.test, [size + 1 for size in split.train.shape]
    logs = np.log1p(np.bincount(train.users, minlength=sizes[0]))
    counts = (logs - logs[train.users].mean()) / logs[train.users].std()

    def design(events: Events) -> csr_matrix:
        users, items = (eye_array(size, format="csr") for size in sizes)
        parts = [users[events.users], items[events.items], *[counts[events.users, None]] * count]
        return csr_matrix(hstack(parts))

    options = {"n_iter": ITERATIONS, "n_kept_samples": SAMPLES, "group_shapes": sizes + [1] * count}
    features = design(train)
    seconds, fitted = timed(lambda: MyFMRegressor(rank=RANK).fit(features, train.values, **options))
    return Measured(seconds, root_mean_square(split.train.scale.clip(fitted.predict(design(test))) - test.values))


def compare(count: bool) -> Comparison:
    parameters = {"rank": RANK, "iterations": ITERATIONS, "samples": SAMPLES, "count": count}
    sides = isolated(theirs, count), isolated(ours, "ml-100k", "bfm", parameters)
    return Comparison(f"bfm, count={count}", "myFM", *sides)


if __name__ == "__main__":
    print_comparisons(map(compare, (False, True)))
