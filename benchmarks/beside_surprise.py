"""The models that Surprise also has: accuracy on ML-100K, and the speed of the descents on ML-1M, on one thread.

Surprise's SVD++ alone takes about five minutes.
"""

import numpy as np

from benchmarks.data import reported_split
from benchmarks.measure import Comparison, Measured, isolated, print_comparisons, timed
from benchmarks.training import ours
from penchant_trainer.metrics import root_mean_square


def _knn(by_user: bool) -> dict:
    return {"sim_options": {"name": "pearson_baseline", "user_based": by_user}, "verbose": False}


# Our model and its parameters, then theirs. What is not named is each side's default.
ACCURACY = [
    ("funk-svd", {}, "SVD", {"random_state": 0}),
    ("funk-svd", {"biases": False}, "SVD", {"biased": False, "random_state": 0}),
    ("svd++", {}, "SVDpp", {"cache_ratings": True, "random_state": 0}),
    ("item-knn", {}, "KNNBaseline", _knn(by_user=False)),
    ("user-knn", {}, "KNNBaseline", _knn(by_user=True)),
    ("als-bias", {"rank": 0}, "BaselineOnly", {"verbose": False}),
]
SPEED = [
    ("funk-svd", {"rank": 100, "iterations": 20}, "SVD", {"n_factors": 100, "n_epochs": 20, "random_state": 0}),
    (
        "svd++",
        {"rank": 20, "iterations": 20},
        "SVDpp",
        {"n_factors": 20, "n_epochs": 20, "cache_ratings": True, "random_state": 0},
    ),
]


def theirs(data: str, algorithm: str, options: dict) -> Measured:
    import pandas as pd
    import surprise

    split = reported_split(data)
    train, test, scale = split.train.ratings, split.test, split.train.scale
    frame = pd.DataFrame({"user": train.users, "item": train.items, "rating": train.values})
    rows = surprise.Dataset.load_from_df(frame, surprise.Reader(rating_scale=(scale.low, scale.high)))
    trainset = rows.build_full_trainset()
    seconds, fitted = timed(lambda: getattr(surprise, algorithm)(**options).fit(trainset))
    predicted = [fitted.predict(user, item).est for user, item in zip(test.users, test.items, strict=True)]
    return Measured(seconds, root_mean_square(np.array(predicted) - test.values))


def compare(data: str, model: str, parameters: dict, algorithm: str, options: dict) -> Comparison:
    work = ", ".join([model, *(f"{name}={value}" for name, value in parameters.items())])
    sides = isolated(theirs, data, algorithm, options), isolated(ours, data, model, parameters)
    return Comparison(f"{work} on {data}", f"Surprise {algorithm}", *sides)


def main() -> None:
    print_comparisons(compare("ml-100k", *pair) for pair in ACCURACY)
    print_comparisons(compare("ml-1m", *pair) for pair in SPEED)


if __name__ == "__main__":
    main()
