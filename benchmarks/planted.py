"""Files of synthetic ratings as dense as the Netflix Prize's, made by `penchant generate`."""

import argparse
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from benchmarks.measure import command

ITEMS, USERS_A_MILLION = 18_000, 4_800


class Planted(NamedTuple):
    ratings: int
    users: int
    train: Path
    test: Path
    best_rmse: float

    def evaluate(self, *options: object, **parameters: int) -> tuple[float, float, dict[str, Any]]:
        """Return the seconds, the peak megabytes and the figures of `penchant evaluate --model gibbs`."""
        chosen = [word for name, value in parameters.items() for word in ("--param", f"{name}={value}")]
        seconds, megabytes, output = command("evaluate", self.train, "--model", "gibbs", *chosen, *options, "--json")
        return seconds, megabytes, json.loads(output)


def planted(folder: Path, millions: int) -> Planted:
    train, test, record = (folder / f"{millions}m{end}" for end in (".parquet", "-test.parquet", ".json"))
    ratings, users = millions * 1_000_000, millions * USERS_A_MILLION
    if not record.exists():
        sizes = "--ratings", ratings, "--users", users, "--items", ITEMS
        record.write_text(command("generate", train, *sizes, "--test", test, "--json")[2])
    return Planted(ratings, users, train, test, json.loads(record.read_text())["best_rmse"])


@contextmanager
def parsed(parser: argparse.ArgumentParser) -> Iterator[argparse.Namespace]:
    """Yield the options, with a folder for the files as `keep`."""
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.add_argument("--keep", type=Path, help="a folder in which the files stay for the next run")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        options.keep = options.keep or Path(scratch)
        options.keep.mkdir(parents=True, exist_ok=True)
        yield options
