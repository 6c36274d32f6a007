"""The store in one SQLite file."""

import fcntl
import json
import os
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import sqlalchemy as sa
from numpy.lib.recfunctions import structured_to_unstructured
from sqlalchemy.dialects.sqlite import insert

from penchant.domain.errors import UnavailableError
from penchant.store.database import BATCH, EVENT_ROW, WRITE_WAIT_SECONDS, Database, EventRows, Parameters, busy, slices

ROWS_A_STATEMENT = 500  # several times faster than one a statement; stock SQLite binds at most 32,766 values

_PRAGMAS = """
PRAGMA synchronous = FULL;
PRAGMA fullfsync = ON;
PRAGMA secure_delete = ON;
PRAGMA temp_store = MEMORY;
PRAGMA journal_size_limit = 67108864;
"""


class Sqlite(Database):
    def __init__(self, path: Path) -> None:
        url = sa.URL.create("sqlite", database=str(path))
        # With no isolation level the driver begins no transaction by itself.
        options = {"timeout": WRITE_WAIT_SECONDS, "isolation_level": None}
        # A connection forgets its cached pages when another writes, so the last one used is the one to use again.
        pooling = {"max_overflow": -1, "pool_use_lifo": True}
        super().__init__(
            sa.create_engine(url, paramstyle="named", connect_args=options, hide_parameters=True, **pooling)
        )
        sa.event.listen(self.engine, "connect", lambda connection, _: connection.executescript(_PRAGMAS))
        # Before SQLite 3.51.3, a commit could be lost when one connection wrote while another checkpointed.
        # Checkpoints run inside commits, so a lock of our own keeps the two apart.
        self._lock = f"{path}.lock"
        with self._explaining_failures(), self.engine.connect() as connection:
            if connection.exec_driver_sql("PRAGMA journal_mode").scalar() != "wal":
                with self._locked(WRITE_WAIT_SECONDS):
                    connection.exec_driver_sql("PRAGMA journal_mode = WAL").close()

    def among(self, column: sa.Column[Any]) -> sa.ColumnElement[bool]:
        return column.in_(sa.select(sa.func.json_each(sa.bindparam("listed")).table_valued("value")))

    def listed(self, values: Sequence[str] | Sequence[int]) -> Parameters:
        return {"listed": json.dumps(values, ensure_ascii=False)}

    def upsert(self, table: sa.Table) -> Any:
        return insert(table)

    def load(self, connection: sa.Connection, table: sa.Table, columns: Sequence[str], rows: Iterable[Any]) -> None:
        _driver(connection).executemany(_insertion(table, columns, 1), rows)

    def load_events(self, connection: sa.Connection, table: sa.Table, rows: EventRows) -> None:
        driver, columns = _driver(connection), table.columns.keys()
        numbers = structured_to_unstructured(rows, np.float64)  # the key columns turn whole floats into integers
        full = _insertion(table, columns, ROWS_A_STATEMENT)
        for span in slices(len(rows), ROWS_A_STATEMENT):
            part = numbers[span]
            statement = full if len(part) == ROWS_A_STATEMENT else _insertion(table, columns, len(part))
            driver.execute(statement, part.ravel().tolist())

    def read_events(self, connection: sa.Connection, table: sa.Table) -> Iterator[EventRows]:
        cursor = _driver(connection).execute(str(table.select().order_by(*table.primary_key)))
        try:
            while len(rows := np.fromiter(islice(cursor, 10 * BATCH), EVENT_ROW)):
                yield rows
        finally:
            cursor.close()

    def analyze(self, connection: sa.Connection, *tables: sa.Table) -> None:
        """SQLite picks the right indexes without statistics."""

    def _begin_reading(self, connection: sa.Connection) -> None:
        _driver(connection).execute("BEGIN")

    @contextmanager
    def _write_turn(self, wait_seconds: float) -> Iterator[sa.Connection]:
        with self._locked(wait_seconds), self.engine.connect() as connection:
            connection.begin()
            _driver(connection).execute("BEGIN IMMEDIATE")
            yield connection

    @contextmanager
    def _locked(self, wait_seconds: float) -> Iterator[None]:
        deadline = time.monotonic() + wait_seconds
        with ExitStack() as held:
            try:
                descriptor = os.open(self._lock, os.O_WRONLY | os.O_CREAT, 0o666)
                held.callback(os.close, descriptor)
                while not _try_lock(descriptor):
                    if time.monotonic() > deadline:
                        raise busy()
                    time.sleep(0.001)
            except OSError as error:
                raise UnavailableError(f"the database cannot be locked: {error}") from None
            yield


def _try_lock(descriptor: int) -> bool:
    """Lock a file until it is closed. The filelock package would cost a small write a third of its time."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _driver(connection: sa.Connection) -> sqlite3.Connection:
    driver = connection.connection.driver_connection
    assert isinstance(driver, sqlite3.Connection)
    return driver


def _insertion(table: sa.Table, columns: Sequence[str], rows: int) -> str:
    row = f"({', '.join('?' * len(columns))})"
    # OR FAIL spares each statement a journal of its own: any failure rolls back the whole transaction.
    return f"INSERT OR FAIL INTO {table.name} ({', '.join(columns)}) VALUES {', '.join([row] * rows)}"
