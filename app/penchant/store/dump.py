"""Every table as members of a ZIP archive, in a form that either database can load."""

import json
from collections.abc import Callable, Collection, Iterator
from functools import partial
from itertools import islice
from typing import IO
from zipfile import ZipFile

import numpy as np
import sqlalchemy as sa
from pydantic import BaseModel, Field

from penchant.domain.errors import InputError
from penchant.store.database import BATCH, EVENT_ROW, Database, in_batches
from penchant.store.opening import REVISION
from penchant.store.status import read_status
from penchant.store.tables import head, interactions, jobs, metadata, ratings, versions
from penchant.store.versions import active_artifact

CONTENTS = "backup.json"
MAX_LINE = 1 << 26  # bytes; far more than any row has


class Contents(BaseModel):
    revision: str
    identity: str
    position: int
    artifact: str | None = Field(pattern=r"^[\w-]+$")  # the active version's; a name, never a path
    rows: dict[str, int]


def dump_tables(database: Database, archive: ZipFile) -> Contents:
    """Write the tables as of one position, and return what should be written as `CONTENTS`. No writer waits."""
    with database.reading() as connection:
        if _is_empty(connection):
            raise InputError("the store is empty, so there is nothing to back up: check PENCHANT_HOME")
        status, rows = read_status(connection), {}
        for table in metadata.sorted_tables:
            with archive.open(_member(table), "w", force_zip64=True) as out:
                rows[table.name] = sum(_dump(database, connection, table, out))
        artifact = active_artifact(connection)
    return Contents(revision=REVISION, identity=status.identity, position=status.position, artifact=artifact, rows=rows)


def read_contents(archive: ZipFile) -> Contents:
    with archive.open(CONTENTS) as file:
        contents = Contents.model_validate_json(file.read(MAX_LINE))
    if contents.revision != REVISION:
        raise InputError(
            f"the backup has schema {contents.revision} and this Penchant has {REVISION}: "
            "restore it with the release that made it"
        )
    return contents


def load_tables(database: Database, archive: ZipFile, install_artifacts: Callable[[], Collection[str]]) -> None:
    """Fill an empty store, all or nothing. The last step is `install_artifacts`, which returns all that are there."""
    contents = read_contents(archive)
    with database.writing() as connection:
        if not _is_empty(connection):
            raise InputError("the store is not empty: restore into a new PENCHANT_HOME or a new database")
        for table in metadata.sorted_tables:
            connection.execute(table.delete())
            with archive.open(_member(table)) as file:
                if sum(_load(database, connection, table, file)) != contents.rows[table.name]:
                    raise ValueError(f"{_member(table)} does not have the stated number of rows")
        database.analyze(connection, *metadata.sorted_tables)
        connection.execute(jobs.update().where(jobs.c.state == "running").values(leased_until=0))
        connection.execute(
            versions.update().where(versions.c.artifact.not_in(install_artifacts())).values(artifact=None)
        )
        if active_artifact(connection) is None:
            connection.execute(head.update().values(active_version=None))


def _is_empty(connection: sa.Connection) -> bool:
    return not connection.scalar(sa.select(head.c.position + head.c.last_version))


def _member(table: sa.Table) -> str:
    return f"tables/{table.name}.{'bin' if table in (ratings, interactions) else 'jsonl'}"


def _dump(database: Database, connection: sa.Connection, table: sa.Table, out: IO[bytes]) -> Iterator[int]:
    if table in (ratings, interactions):
        for events in database.read_events(connection, table):
            out.write(events.tobytes())
            yield len(events)
    else:
        for rows in in_batches(connection, table.select().order_by(*table.primary_key)):
            out.write("".join(f"{json.dumps(tuple(row))}\n" for row in rows).encode())
            yield len(rows)


def _load(database: Database, connection: sa.Connection, table: sa.Table, file: IO[bytes]) -> Iterator[int]:
    if table in (ratings, interactions):
        while len(events := np.frombuffer(file.read(10 * BATCH * EVENT_ROW.itemsize), EVENT_ROW)):
            database.load_events(connection, table, events)
            yield len(events)
    else:
        lines = iter(partial(file.readline, MAX_LINE), b"")
        while rows := [json.loads(line) for line in islice(lines, BATCH)]:
            if not all(isinstance(row, list) and len(row) == len(table.columns) for row in rows):
                raise ValueError(f"{_member(table)} has a line that is not a row")
            database.load(connection, table, table.columns.keys(), rows)
            yield len(rows)
