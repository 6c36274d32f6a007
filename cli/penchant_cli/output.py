"""Results go to standard output; progress and notes to standard error."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import click

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")


def note(message: str) -> None:
    from tqdm import tqdm

    tqdm.write(message, file=sys.stderr)  # above the progress bar, if one is showing


def print_json(document: Any) -> None:
    click.echo(json.dumps(document, indent=2, allow_nan=False))


def print_table(headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    from tabulate import tabulate

    click.echo(tabulate(rows, headers, floatfmt=".4f", intfmt=",", missingval="-"))


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None]]:
    """Show a bar, and yield the function that tells it the stage and the share done."""
    from tqdm import tqdm

    layout = "{percentage:3.0f}% |{bar:30}| {elapsed} {desc}"
    with tqdm(total=1.0, bar_format=layout, leave=False, mininterval=0.2, miniters=0) as bar:

        def show(stage: str, done: float) -> None:
            if stage != bar.desc:
                bar.set_description_str(stage)
            bar.update(min(done, 1.0) - bar.n)

        yield show
