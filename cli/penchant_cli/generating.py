"""`penchant generate`."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from penchant.domain.errors import InputError
from penchant_cli.file_options import output_file
from penchant_cli.output import json_option, note, print_json, progress_bar

if TYPE_CHECKING:
    from penchant.domain.events import Events

MAX_SIDE, MAX_RANK = 100_000_000, 1_000
USUAL_TEST_RATINGS = 1_000_000


@click.command()
@click.argument("file", type=output_file)
@click.option("--ratings", type=click.IntRange(1), required=True, help="How many FILE holds, each of another pair.")
@click.option("--users", type=click.IntRange(1, MAX_SIDE), required=True)
@click.option("--items", type=click.IntRange(1, MAX_SIDE), required=True)
@click.option("--rank", type=click.IntRange(1, MAX_RANK), default=10, help="Of the planted factors.")
@click.option("--noise", type=click.FloatRange(0, 10, min_open=True), default=0.5, help="Its deviation, in stars.")
@click.option("--seed", type=click.IntRange(0), default=0)
@click.option("--test", type=output_file, help="Also write ratings of other pairs to this file.")
@click.option("--test-ratings", type=click.IntRange(1), help="How many.  [default: a tenth as many, up to 1,000,000]")
@json_option
def generate(
    file: Path,
    ratings: int,
    users: int,
    items: int,
    rank: int,
    noise: float,
    seed: int,
    test: Path | None,
    test_ratings: int | None,
    as_json: bool,
) -> None:
    """Write synthetic ratings of 1 to 5, whose best possible RMSE is known.

    FILE is CSV, gzipped if the name ends in .gz; Parquet if it ends in .parquet; - is standard output.
    """
    import numpy as np

    from penchant.files.exports import write_numbered_ratings
    from penchant.files.writing import STANDARD_OUTPUT
    from penchant_trainer.synthetic import Generator

    if np.isnan(noise):
        raise InputError("--noise must be a number")
    if test_ratings and not test:
        raise InputError("--test-ratings needs --test, the file to write them to")
    if test and test.resolve() == file.resolve():
        raise InputError("--test must name another file than FILE")
    held = (test_ratings or min(max(ratings // 10, 1), USUAL_TEST_RATINGS)) if test else 0
    generator = Generator(users, items, ratings + held, rank, noise, seed)
    rng = np.random.default_rng([seed, 1])
    held_out: list[Events] = []
    errors: list[float] = []

    def kept(pieces: Iterable["Events"]) -> Iterator["Events"]:
        done = 0
        for piece in pieces:
            due = held * (done + len(piece)) // (ratings + held) - held * done // (ratings + held)
            aside = np.zeros(len(piece), bool)
            aside[rng.choice(len(piece), due, replace=False)] = True
            held_out.append(piece.take(aside))
            errors.append(generator.least_squared_error(held_out[-1] if test else piece))
            yield piece.take(~aside)
            show("generating", (done := done + len(piece)) / (ratings + held))

    with progress_bar() as show:
        write_numbered_ratings(file, kept(generator.pieces()))
        if test:
            write_numbered_ratings(test, held_out)
    best = (sum(errors) / (held or ratings)) ** 0.5
    also = f", and {held:,} to {test}" if test else ""
    said = (
        f"Wrote {ratings:,} synthetic ratings to {file}{also}. The best possible RMSE on {test or file} is {best:.4f}."
    )
    if STANDARD_OUTPUT in (file, test):
        note(said)
    elif as_json:
        print_json({"synthetic": True, "written": ratings, "out": str(file), "test_ratings": held, "best_rmse": best})
    else:
        click.echo(said)
