"""The options that say what to fit."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import click

from penchant_cli.output import note, progress_bar

if TYPE_CHECKING:
    from penchant_trainer.run import Run

Command = TypeVar("Command", bound=Callable[..., None])

cluster_option = click.option("--cluster", metavar="ADDRESS", help="Train on the workers of this Dask scheduler.")


class ModelCommand(click.Command):
    """A command on which one --param or --grid may be followed by several K=V."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spelled_out: list[str] = []
        for word in args:
            option = spelled_out[-2] if len(spelled_out) > 1 else None
            if option in ("--param", "--grid") and re.match(r"\w[\w-]*=", word) and not Path(word).exists():
                spelled_out.append(option)
            spelled_out.append(word)
        return super().parse_args(ctx, spelled_out)


def assignments(_: click.Context, __: click.Parameter, texts: Sequence[str]) -> dict[str, str]:
    """Read repeated K=V options."""
    found = {}
    for text in texts:
        key, _equals, value = (part.strip() for part in text.partition("="))
        if not (key and value):
            raise click.BadParameter(f"{text!r} is not of the form NAME=VALUE")
        found[key.replace("-", "_")] = value
    return found


def model_options(command: Command) -> Command:
    options = [
        click.option("--recipe", metavar="NAME_OR_TOML", help="default, paper or a recipe file."),
        click.option("--model", "models", metavar="NAME", multiple=True, help="A model, such as gibbs. Repeatable."),
        click.option(
            "--param", "parameters", metavar="K=V", multiple=True, callback=assignments, help="A model's parameter."
        ),
        click.option(
            "--seed", type=click.IntRange(0, 2**32 - 1), default=0, help="The same seed gives the same model."
        ),
        cluster_option,
    ]
    for option in reversed(options):
        command = option(command)
    return command


@contextmanager
def watched_run(seed: int, cluster: str | None = None) -> "Iterator[Run]":
    """Yield a run that shows a progress bar, and says so if it has to wait for the compiler."""
    from penchant.settings import Settings
    from penchant_trainer.run import Run
    from penchant_trainer.timing import on_first_compile

    settings = Settings.from_environment().with_cluster(cluster)
    waiting = "Compiling kernels for this machine. They are kept, so only the first run waits for them."
    with (
        progress_bar() as show,
        on_first_compile(lambda: note(waiting)),
        Run(seed, settings.training_threads(), show).on_cluster(settings.cluster) as run,
    ):
        yield run
