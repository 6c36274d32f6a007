"""The quality of lists, intervals and fold-in, through the HTTP API; and the speed of implicit ALS.

    python -m benchmarks.ranking [DATA ...] [--tables lists later fold-in speed]

lists:   nDCG@10 beside popularity and tuned implicit ALS, and the intervals' coverage, on the reported split
later:   the coverage of the latest tenth of the ratings, after training on the others (data sets with times)
fold-in: ML-1M users who post ratings after training
speed:   implicit ALS on ML-1M, on one thread

It needs the `peers` dependency group.
"""

import argparse
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import httpx
import numpy as np
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

from benchmarks import data
from benchmarks.load import KEY, running
from benchmarks.measure import Comparison, Measured, command, isolated, print_comparisons, print_table, timed
from penchant.domain.dataset import Dataset, renumber
from penchant.domain.events import Events, Table
from penchant.domain.records import Description
from penchant.domain.scale import infer_scale
from penchant.files.exports import write_events
from penchant_trainer.metrics import root_mean_square
from penchant_trainer.recommending.implicit_als import fit_implicit_als
from penchant_trainer.recommending.picks import PickMatrix
from penchant_trainer.recommending.quality import LENGTH, measure, wanted_items
from penchant_trainer.run import Run

BATCH = 10_000
# The peer's factors, its confidence, and its regularization for each unit of that.
PEER_GRID = (4, 8, 16, 32, 64, 128), (1, 2, 4, 8, 16, 32, 64), (1, 2, 4, 6, 10, 15, 25)
TUNING_USERS = 2000
NEW_USERS, POSTED = 600, 10
SPEED_RANK, SPEED_SWEEPS, SPEED_CONFIDENCE, SPEED_REGULARIZATION = 64, 15, 2, 30
SPEED_SEEDS = 8


def lists_row(name: str) -> list[str]:
    train, test = _without_times(*data.tables(name, ranking=True))
    split = _numbered(train, test)
    wanted = wanted_items(split.train, split.test)
    with _served(train) as client:
        users = (split.train.user_ids[user] for user in np.unique(wanted.users))
        answers = (client.get("/v1/recommendations", params={"user": user}).json()["items"] for user in users)
        lists = np.array([split.train.item_ids.find_all(each["item"] for each in items) for items in answers])
        covered = _covered(client, test)
    few = np.bincount(split.train.ratings.users, minlength=split.train.shape[0])[split.test.users] < 5
    ours, picks = measure(lists, wanted, split.train.shape[1]), PickMatrix.of(split.train)
    popular = np.ones((picks.shape[0], 1)), picks.item_counts[:, None]
    peer = _fit_peer(picks, *_tuned_peer(name))
    return [
        name,
        *(f"{ndcg:.4f}" for ndcg in (_ndcg(picks, *popular, wanted), _ndcg(picks, *peer, wanted), ours.ndcg)),
        f"{ours.recall:.4f}",
        f"{covered.mean():.1%}",
        f"{covered[few].mean():.1%} of {few.sum():,}" if few.any() else "",
    ]


def later_row(name: str) -> list[str]:
    table = data.read(data.FILES[name])
    if table.events.times is None:
        return [name, "no times"]
    later = table.events.times > np.quantile(table.events.times, 0.9)
    with _served(table.take(~later)) as client:
        return [name, f"{_covered(client, table.take(later)).mean():.1%}"]


def fold_in_rows() -> list[list[str]]:
    (table,) = _without_times(data.read(data.FILES["ml-1m"]))
    users, rng = table.events.users, np.random.default_rng(0)
    order = np.lexsort((rng.random(len(users)), users))
    places = np.empty(len(users), int)  # of each rating among its user's, shuffled
    places[order] = np.arange(len(users)) - np.searchsorted(users[order], users[order])
    new = np.isin(users, rng.permutation(len(table.user_ids))[:NEW_USERS])
    posted = np.where(new, places < POSTED, places == 0)
    of_new, of_known = table.take(new & ~posted), table.take(~new & ~posted & (places < POSTED))
    trained = ~new & (places >= POSTED)

    def errors(client: httpx.Client) -> list[float]:
        return [root_mean_square(_predict(client, rest)[0] - rest.events.values) for rest in (of_new, of_known)]

    with _served(table.take(trained)) as client:
        before = errors(client)
        for rows in _batches(table.take(posted)):
            client.post("/v1/ratings", json=rows).raise_for_status()
        after = errors(client)
    with _served(table.take(trained | posted)) as client:
        retrained = errors(client)
    who = f"new users who post {POSTED} ratings", "known users who post one more"
    return [[name, *(f"{rmse:.4f}" for rmse in row)] for name, *row in zip(who, before, after, retrained, strict=True)]


def als_speed(ours: bool) -> Measured:
    split = data.reported_split("ml-1m", ranking=True)
    picks = PickMatrix.of(split.train)

    def fit(seed: int) -> tuple[np.ndarray, np.ndarray]:
        if not ours:
            return _fit_peer(picks, SPEED_RANK, SPEED_CONFIDENCE, SPEED_REGULARIZATION, SPEED_SWEEPS, seed)
        # Our confidence is what a pick weighs beyond 1.
        return fit_implicit_als(picks, SPEED_RANK, SPEED_CONFIDENCE - 1, SPEED_REGULARIZATION, SPEED_SWEEPS, Run(seed))[
            :2
        ]

    # Both minimise one loss, and the start moves either's nDCG by about 0.001.
    seconds, fits = zip(*(timed(partial(fit, seed)) for seed in range(SPEED_SEEDS)), strict=True)
    wanted = wanted_items(split.train, split.test)
    return Measured(min(seconds), float(np.mean([_ndcg(picks, *vectors, wanted) for vectors in fits])))


def _without_times(*tables: Table) -> list[Table]:
    return [replace(table, events=replace(table.events, times=None)) for table in tables]


def _numbered(train: Table, test: Table) -> data.Split:
    """Number the test's users too, so that those whom training lacks are measured like any other."""
    users = [Description(user, {}) for user in test.user_ids]
    dataset = Dataset.assemble(train, infer_scale(train.events.values), users=users)
    return data.Split(dataset, renumber(test, dataset.user_ids, dataset.item_ids))


@contextmanager
def _served(ratings: Table) -> Iterator[httpx.Client]:
    """Import these ratings, train with the default settings and serve."""
    with tempfile.TemporaryDirectory() as folder:
        file, home = Path(folder, "ratings.csv"), Path(folder, "home")
        write_events(file, "rating", [ratings])
        command("import", file, PENCHANT_HOME=home)
        command("train", PENCHANT_HOME=home)
        with running("penchant_cli", "serve", "--no-trainer", PENCHANT_HOME=home, PENCHANT_ADMIN_KEY=KEY) as server:
            server.client.timeout = 300
            yield server.client


def _batches(table: Table) -> Iterator[list[dict]]:
    for start in range(0, len(table.events), BATCH):
        events = table.events.take(slice(start, start + BATCH))
        rows = zip(events.users, events.items, events.values.tolist(), strict=True)
        yield [{"user": table.user_ids[user], "item": table.item_ids[item], "rating": r} for user, item, r in rows]


def _predict(client: httpx.Client, table: Table) -> np.ndarray:
    """Return three rows: the predicted ratings and the ends of their intervals."""
    found = []
    for rows in _batches(table):
        pairs = [{"user": row["user"], "item": row["item"]} for row in rows]
        answer = client.post("/v1/predictions", json={"pairs": pairs}).raise_for_status().json()
        found += [(each["rating"], *each["interval"]) for each in answer["predictions"]]
    return np.transpose(found)


def _covered(client: httpx.Client, test: Table) -> np.ndarray:
    _, lows, highs = _predict(client, test)
    return (lows <= test.events.values) & (test.events.values <= highs)


def _fit_peer(
    picks: PickMatrix, rank: int, confidence: float, regularization: float, sweeps: int = 15, seed: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    from implicit.cpu.als import AlternatingLeastSquares

    model = AlternatingLeastSquares(
        rank, regularization, confidence, iterations=sweeps, num_threads=1, random_state=seed
    )
    model.fit(csr_matrix(picks.as_csr(), copy=True), show_progress=False)
    return model.user_factors, model.item_factors


def _tuned_peer(name: str) -> tuple[int, float, float]:
    """Climb the grid from its middle, on a split of the training rows."""
    split = data.validation_split(name, ranking=True)
    picks, wanted = PickMatrix.of(split.train), wanted_items(split.train, split.test)
    wanted = wanted.take(np.isin(wanted.users, Run().rng().permutation(np.unique(wanted.users))[:TUNING_USERS]))

    def setting(point: tuple[int, ...]) -> tuple[int, float, float]:
        rank, confidence, share = (axis[place] for axis, place in zip(PEER_GRID, point, strict=True))
        return rank, confidence, confidence * share

    @cache
    def quality(point: tuple[int, ...]) -> float:
        return _ndcg(picks, *_fit_peer(picks, *setting(point), sweeps=8), wanted)

    point, points = (3, 2, 3), list(np.ndindex(*map(len, PEER_GRID)))
    while True:
        best = max((other for other in points if np.abs(np.subtract(other, point)).sum() <= 1), key=quality)
        if quality(best) == quality(point):
            return setting(point)
        point = best


def _ndcg(picks: PickMatrix, users: np.ndarray, items: np.ndarray, wanted: Events) -> float:
    """Rank the unseen items by dot product. A user with no ratings gets the most popular."""
    lists = []
    for some in np.array_split(chosen := np.unique(wanted.users), len(chosen) // 200 + 1):
        for user, scores in zip(some, users[some] @ items.T, strict=True):
            if picks.user_counts[user] == 0:
                scores[:] = picks.item_counts
            scores[picks.by_user.row(user)[0]] = -np.inf
            best = np.argpartition(-scores, LENGTH)[:LENGTH]
            lists.append(best[np.argsort(-scores[best])])
    return measure(np.array(lists), wanted, picks.shape[1]).ndcg


def main() -> None:
    tables = ("lists", "later", "fold-in", "speed")
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", choices=data.FILES, metavar="DATA")
    parser.add_argument("--tables", nargs="+", choices=tables, default=tables)
    options = parser.parse_args()
    names = options.names or data.FILES
    if "lists" in options.tables:
        headers = ["data", "popularity", "implicit ALS", "our nDCG", "our recall", "covered", "under 5 ratings"]
        with threadpool_limits(1, "blas"):  # as the peer asks
            print_table(headers, map(lists_row, names))
    if "later" in options.tables:
        print_table(["data", "later ratings covered"], map(later_row, names))
    if "fold-in" in options.tables:
        print_table(["RMSE on the other ratings of", "before", "after", "after a retrain"], fold_in_rows())
    if "speed" in options.tables:
        work = f"implicit ALS, {SPEED_RANK} factors, {SPEED_SWEEPS} sweeps"
        print_comparisons([Comparison(work, "implicit", isolated(als_speed, False), isolated(als_speed, True))], "nDCG")


if __name__ == "__main__":
    main()
