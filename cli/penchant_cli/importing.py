"""`penchant import`."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import click

from penchant_cli.file_options import input_file, reading_options
from penchant_cli.output import json_option, note, print_json, progress_bar

if TYPE_CHECKING:
    from penchant.files.options import Progress, ReadOptions
    from penchant.files.summary import Summary
    from penchant.store import Store

KINDS = ("ratings", "interactions", "items", "users")
READING_SHARE = 0.3  # of the progress bar


@click.command("import")
@click.argument("file", type=input_file)
@click.option("--kind", type=click.Choice(KINDS), default="ratings", help="What the file holds.")
@reading_options
@click.option("--dry-run", is_flag=True, help="Show how the file is read, and store nothing.")
@json_option
def import_(
    file: Path,
    kind: Literal["ratings", "interactions", "items", "users"],
    reading: "ReadOptions",
    dry_run: bool,
    as_json: bool,
) -> None:
    """Store all of a file, or nothing.

    FILE is delimited text, JSON, JSON Lines, Parquet or xlsx, gzipped or not; - is standard input.
    """
    with _opened_store(dry_run) as store, progress_bar() as show:
        if kind == "items" or kind == "users":
            summary, figures = _import_descriptions(store, file, kind, reading, dry_run, _stages(show))
        else:
            summary, figures = _import_events(store, file, kind, reading, dry_run, _stages(show))
    if as_json:
        for remark in summary.remarks():
            note(remark)
        print_json({"kind": kind, "dry_run": dry_run, "read": summary.read, **figures, **summary.as_document()})
    else:
        click.echo("\n".join(_report(kind, summary, figures, dry_run)))


@contextmanager
def _opened_store(dry_run: bool) -> "Iterator[Store]":
    """A dry run in a home that has no store yet is tried on one that is then deleted."""
    from tempfile import TemporaryDirectory

    from penchant.settings import Settings
    from penchant.store import Store
    from penchant.store.opening import SQLITE_FILE

    settings = Settings.from_environment()
    with ExitStack() as stack:
        if dry_run and settings.database_url is None and not (settings.home / SQLITE_FILE).exists():
            settings = settings.model_copy(update={"home": Path(stack.enter_context(TemporaryDirectory()))})
        yield stack.enter_context(Store.open(settings))


def _stages(show: Callable[[str, float], None]) -> "tuple[Progress, Progress]":
    return (
        lambda done: show("reading", READING_SHARE * done),
        lambda done: show("storing", READING_SHARE + (1 - READING_SHARE) * done),
    )


def _import_events(
    store: "Store", path: Path, kind: str, reading: "ReadOptions", dry_run: bool, stages: "tuple[Progress, Progress]"
) -> "tuple[Summary, dict[str, Any]]":
    from penchant.files.events import read_interactions, read_ratings
    from penchant.files.times import span

    while_reading, while_storing = stages
    if kind == "ratings":
        if reading.scale is None and (status := store.status()).scale_is_set:
            reading = replace(reading, scale=status.scale)
        file = read_ratings(path, reading, while_reading)
        counts = store.imports.ratings(file.table, file.scale, while_storing, dry_run)
    else:
        file = read_interactions(path, reading, while_reading)
        counts = store.imports.interactions(file.table, while_storing, dry_run)
    sizes = {"users": len(file.table.user_ids), "items": len(file.table.item_ids)}
    scale = {"scale": [file.scale.low, file.scale.high]} if kind == "ratings" else {}
    return file.summary, counts._asdict() | sizes | scale | {"times": span(file.table.events.times)}


def _import_descriptions(
    store: "Store",
    path: Path,
    side: Literal["items", "users"],
    reading: "ReadOptions",
    dry_run: bool,
    stages: "tuple[Progress, Progress]",
) -> "tuple[Summary, dict[str, Any]]":
    from penchant.files.descriptions import read_descriptions
    from penchant.files.plausibility import no_id_in_common

    while_reading, while_storing = stages
    file = read_descriptions(path, side, reading, while_reading)
    if store.imports.are_all_new(side, [each.id for each in file.descriptions]):
        file.summary.notes.append(no_id_in_common(side, "the store"))
    merge = store.imports.items if side == "items" else store.imports.users
    return file.summary, merge(file.descriptions, while_storing, dry_run)._asdict() | {side: len(file.descriptions)}


def _report(kind: str, summary: "Summary", figures: dict[str, Any], dry_run: bool) -> list[str]:
    repeated = summary.taken - figures["stored"] - figures["unchanged"]
    facts = {
        "Format": summary.form,
        "Columns": summary.describe_columns(),
        "Attributes": summary.describe_attributes(),
        "Rows read": f"{summary.read:,}",
        "Would store" if dry_run else "Stored": f"{figures['stored']:,} {kind}",
        "Replaced": f"{figures['replaced']:,}",
        "Unchanged": f"{figures['unchanged']:,}" if figures["unchanged"] else "",
        "Repeated": f"{repeated:,} within the file" if repeated else "",
        **{side.title(): f"{figures[side]:,}" for side in ("users", "items") if side in figures},
        "Times": " to ".join(figures.get("times", [])),
        "Scale": "{:g} to {:g}".format(*figures["scale"]) if "scale" in figures else "",
    }
    ending = ["This was a dry run: nothing was stored."] if dry_run else []
    return [*(f"{name:<12} {fact}" for name, fact in facts.items() if fact), *summary.remarks(), *ending]
