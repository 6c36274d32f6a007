"""`penchant backup` and `penchant restore`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from penchant_cli.output import json_option, note, print_json

if TYPE_CHECKING:
    from penchant_cli.archive import Summary


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, resolve_path=True, path_type=Path))
@json_option
def backup(file: Path, as_json: bool) -> None:
    """Write every table and the active model to FILE.

    The service may keep running: the backup is of one moment. The keys are not in it.
    """
    from penchant.settings import Settings
    from penchant_cli.archive import write_backup

    _show(write_backup(Settings.from_environment(), file, note), f"to {file}", "Backed up", as_json)


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@json_option
def restore(file: Path, as_json: bool) -> None:
    """Fill an empty store from the backup in FILE.

    The store may be SQLite or PostgreSQL, whichever the backup came from.
    """
    from penchant.settings import Settings
    from penchant_cli.archive import restore_backup

    _show(restore_backup(Settings.from_environment(), file), f"from {file}", "Restored", as_json)


def _show(summary: "Summary", where: str, verb: str, as_json: bool) -> None:
    if as_json:
        print_json(summary._asdict())
        return
    click.echo(
        f"{verb} {summary.ratings:,} ratings, {summary.interactions:,} interactions, {summary.users:,} users, "
        f"{summary.items:,} items and {'the active' if summary.model else 'no'} model {where}."
    )
