"""`penchant export`."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

import click

from penchant_cli.file_options import out_option, report_written
from penchant_cli.importing import KINDS
from penchant_cli.output import json_option, progress_bar

Part = TypeVar("Part")


@click.command()
@click.argument("kind", type=click.Choice([*KINDS, "recommendations"]))
@out_option
@click.option("-n", "--n", "n", type=click.IntRange(1, 1_000), default=10, help="Recommendations for each user.")
@json_option
def export(kind: str, out: Path, n: int, as_json: bool) -> None:
    """Write one kind of data in the form that `import` reads, or everyone's recommendations."""
    from penchant.files import exports
    from penchant.settings import Settings
    from penchant.store import Store

    settings = Settings.from_environment()
    with Store.open(settings) as store, progress_bar() as show:
        total = getattr(store.overview(), "users" if kind == "recommendations" else kind)

        def shown(parts: Iterable[Part], size: Callable[[Part], int]) -> Iterator[Part]:
            done = 0
            for part in parts:
                yield part
                show("writing", (done := done + size(part)) / max(total, 1))

        if kind == "ratings":
            rows = exports.write_events(out, "rating", shown(store.stream_ratings(), lambda each: len(each.events)))
        elif kind == "interactions":
            tables = shown(store.stream_interactions(), lambda each: len(each.events))
            rows = exports.write_events(out, "weight", tables)
        elif kind == "items":
            rows = exports.write_descriptions(out, "items", shown(store.items.described(), len))
        elif kind == "users":
            rows = exports.write_descriptions(out, "users", shown(store.users.described(), len))
        else:
            from penchant.service.service import Service

            with Service(settings) as service:
                rows = exports.write_recommendations(out, shown(service.recommend_to_everyone(n), lambda _: 1))
    report_written(rows, kind, out, as_json)
