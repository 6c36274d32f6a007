"""The options that give `evaluate` and `tune` their data as files."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import click

from penchant.domain.errors import InputError
from penchant_cli.file_options import column_list, input_file, reading_options
from penchant_cli.output import note

if TYPE_CHECKING:
    from penchant.domain.dataset import Dataset
    from penchant.domain.records import Description
    from penchant.files.events import EventFile
    from penchant.files.options import ReadOptions
    from penchant.files.summary import Summary

OTHER_KINDS = ("interactions", "items", "users")


@dataclass(frozen=True)
class DataFiles:
    ratings: Path
    reading: "ReadOptions"
    others: "Mapping[str, tuple[Path, ReadOptions]]"  # by kind

    def read(self) -> "tuple[Dataset, EventFile]":
        """Return all the data, and the ratings as their file has them."""
        from penchant.domain.dataset import Dataset
        from penchant.files.events import read_interactions

        ratings, interactions = self.read_ratings(self.ratings), None
        if "interactions" in self.others:
            with _naming_its_option("interactions"):
                file = read_interactions(*self.others["interactions"])
            interactions = file.table
            _remark(self.others["interactions"][0], file.summary)
        tables = [ratings.table, *filter(None, [interactions])]
        described = (
            self._descriptions("users", (name for table in tables for name in table.user_ids)),
            self._descriptions("items", (name for table in tables for name in table.item_ids)),
        )
        return Dataset.assemble(ratings.table, ratings.scale, interactions, *described), ratings

    def read_ratings(self, path: Path) -> "EventFile":
        from penchant.files.events import read_ratings

        file = read_ratings(path, self.reading)
        _remark(path, file.summary)
        if len(file.table.events) == 0:
            raise click.ClickException(f"{path} holds no ratings")
        return file

    def _descriptions(self, kind: Literal["users", "items"], rated: Iterable[str]) -> "list[Description]":
        from penchant.files.descriptions import read_descriptions
        from penchant.files.plausibility import no_id_in_common

        if kind not in self.others:
            return []
        path, reading = self.others[kind]
        with _naming_its_option(kind):
            file = read_descriptions(path, kind, reading)
        if {each.id for each in file.descriptions}.isdisjoint(rated):
            file.summary.notes.append(no_id_in_common(kind, self.ratings.name))
        _remark(path, file.summary)
        return file.descriptions


@contextmanager
def _naming_its_option(kind: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(str(error).replace("--columns", f"--{kind}-columns")) from None


def _remark(path: Path, summary: "Summary") -> None:
    for remark in summary.remarks():
        note(f"{path.name}: {remark}")


def data_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command FILE and the files that come with it as one argument, `files: DataFiles`."""

    @wraps(command)
    def with_files(*arguments: Any, file: Path, reading: "ReadOptions", **options: Any) -> None:
        given = {kind: (options.pop(kind), options.pop(f"{kind}_columns")) for kind in OTHER_KINDS}
        others = {kind: (path, reading.for_other_file(columns)) for kind, (path, columns) in given.items() if path}
        command(*arguments, files=DataFiles(file, reading, others), **options)

    for kind in reversed(OTHER_KINDS):
        click.option(f"--{kind}-columns", type=column_list, metavar="LIST", help="That file's columns.")(with_files)
        click.option(f"--{kind}", type=input_file, help=f"A file of {kind}, as `import` takes it.")(with_files)
    return click.argument("file", type=input_file)(reading_options(with_files))
