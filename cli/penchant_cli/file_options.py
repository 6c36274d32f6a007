"""The options of every command that reads a user's file."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from penchant_cli.output import note, print_json

input_file = click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)
output_file = click.Path(dir_okay=False, writable=True, allow_dash=True, path_type=Path)
out_option = click.option(
    "--out",
    type=output_file,
    required=True,
    help="CSV, gzipped if the name ends in .gz; Parquet if it ends in .parquet; - is standard output.",
)


def report_written(rows: int, what: str, out: Path, as_json: bool) -> None:
    if str(out) == "-":  # standard output holds the rows
        note(f"Wrote {rows:,} {what}.")
    elif as_json:
        print_json({"written": rows, "out": str(out)})
    else:
        click.echo(f"Wrote {rows:,} {what} to {out}.")


def column_list(text: str) -> tuple[str, ...]:
    return tuple(entry.strip() or "-" for entry in text.split(","))


def _delimiter(text: str) -> str:
    delimiter = {"tab": "\t", "\\t": "\t", "space": " "}.get(text, text)
    if not delimiter or {*delimiter} & {*'"\r\n'}:
        raise ValueError(f"{text!r} cannot separate values")
    return delimiter


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError(f"{name!r} is not a known encoding") from None
    return name


_OPTIONS = {
    "columns": click.option(
        "--columns",
        type=column_list,
        metavar="LIST",
        help="The columns in order, as user,item,rating,time (- skips one), or by name, as rating=stars.",
    ),
    "header": click.option("--header/--no-header", default=None, help="Whether the table's first row holds names."),
    "scale": click.option("--scale", type=float, nargs=2, metavar="MIN MAX", help="The range of the ratings."),
    "wide": click.option("--wide", is_flag=True, help="The file has a row for each user and a column for each item."),
    "missing": click.option("--missing", metavar="VALUE", help="What stands for no value, such as NA or 0."),
    "skip_bad_rows": click.option("--skip-bad-rows", is_flag=True, help="Report bad rows and take the rest."),
    "dates": click.option("--dates", type=click.Choice(["day-first", "month-first"]), help="How to read 01/02/2024."),
    "decimal": click.option("--decimal", type=click.Choice(["point", "comma"]), help="How to read 1,234 and 1.234."),
    "delimiter": click.option("--delimiter", type=_delimiter, metavar="TEXT", help="What separates the values."),
    "encoding": click.option(
        "--encoding", type=_encoding, metavar="NAME", help="If it is not UTF-8, UTF-16 or Windows-1252."
    ),
    "sheet": click.option("--sheet", metavar="NAME", help="The sheet of a workbook that has several."),
}


def reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command these options as one argument, `reading: ReadOptions`."""

    @wraps(command)
    def with_reading(*arguments: Any, **options: Any) -> None:
        from penchant.domain.scale import Scale
        from penchant.files.options import ReadOptions

        given = {name: options.pop(name) for name in _OPTIONS}
        given["scale"] = given["scale"] and Scale(*given["scale"])
        command(*arguments, reading=ReadOptions(**given), **options)

    for option in reversed(_OPTIONS.values()):
        option(with_reading)
    return with_reading
