"""The store in PostgreSQL."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import psycopg
import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from penchant.store.database import BATCH, EVENT_ROW, Database, EventRows, Parameters, busy

WRITE_LOCK = int.from_bytes(b"penchant")
_TAKE_TURN = f"SELECT set_config('lock_timeout', %s, true), pg_advisory_xact_lock({WRITE_LOCK})"

# Notice within half a minute that the other side is gone. The URL's own parameters come first.
_CONNECTION_DEFAULTS = {
    "application_name": "penchant",
    "connect_timeout": "5",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "tcp_user_timeout": "30000",
}

# COPY's binary form: a signature, flags and an empty extension; each row's count of fields, and each field's length
# before its value; then -1.
_COPY_START, _COPY_END = b"PGCOPY\n\xff\r\n\0" + bytes(8), b"\xff\xff"
_BIG_ENDIAN_ROW = EVENT_ROW.newbyteorder(">")
_COLUMNS = EVENT_ROW.names or ()
_COPY_ROW = np.dtype(
    [
        ("fields", ">i2"),
        *(each for name in _COLUMNS for each in [(f"{name}_size", ">i4"), (name, _BIG_ENDIAN_ROW[name])]),
    ]
)


class Postgres(Database):
    def __init__(self, url: sa.URL) -> None:
        url = url.set(drivername="postgresql+psycopg", query={**_CONNECTION_DEFAULTS, **url.query})
        super().__init__(
            sa.create_engine(url, isolation_level="REPEATABLE READ", pool_pre_ping=True, hide_parameters=True)
        )
        sa.event.listen(self.engine, "connect", _configure)

    def among(self, column: sa.Column[Any]) -> sa.ColumnElement[bool]:
        return column == sa.any_(sa.bindparam("listed", type_=sa.ARRAY(type(column.type))))

    def listed(self, values: Sequence[str] | Sequence[int]) -> Parameters:
        return {"listed": list(values)}

    def upsert(self, table: sa.Table) -> Any:
        return insert(table)

    def load(self, connection: sa.Connection, table: sa.Table, columns: Sequence[str], rows: Iterable[Any]) -> None:
        with _copy(connection, f"COPY {table.name} ({', '.join(columns)}) FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)

    def load_events(self, connection: sa.Connection, table: sa.Table, rows: EventRows) -> None:
        packed = np.empty(len(rows), _COPY_ROW)
        packed["fields"] = len(_COLUMNS)
        for name in _COLUMNS:
            packed[f"{name}_size"], packed[name] = EVENT_ROW[name].itemsize, rows[name]
        with _copy(connection, f"COPY {table.name} FROM STDIN (FORMAT BINARY)") as copy:
            copy.write(_COPY_START + packed.tobytes() + _COPY_END)

    def read_events(self, connection: sa.Connection, table: sa.Table) -> Iterator[EventRows]:
        # The server packs each page into one value, so that no Python runs for a row.
        key = table.primary_key.columns.keys()
        page = f"""
            SELECT string_agg(int4send(user_key) || int4send(item_key) || float8send(time) || float8send(value), '')
            FROM (
                SELECT * FROM {table.name} WHERE ({", ".join(key)}) > ({", ".join(["%s"] * len(key))})
                ORDER BY {", ".join(key)} LIMIT {10 * BATCH}
            ) AS page
        """
        after: Sequence[float] = [-1] * len(key)
        with _driver(connection).cursor(binary=True) as cursor:
            while packed := cursor.execute(page, after).fetchall()[0][0]:
                rows = np.frombuffer(packed, _BIG_ENDIAN_ROW).astype(EVENT_ROW)
                after = rows[-1].item()[: len(key)]
                yield rows

    def analyze(self, connection: sa.Connection, *tables: sa.Table) -> None:
        connection.exec_driver_sql(f"ANALYZE (SKIP_LOCKED) {', '.join(table.name for table in tables)}")

    def _begin_reading(self, connection: sa.Connection) -> None:
        connection.begin()

    @contextmanager
    def _write_turn(self, wait_seconds: float) -> Iterator[sa.Connection]:
        # A repeatable read would see the store as it was before the wait for the lock.
        with self.engine.connect().execution_options(isolation_level="READ COMMITTED") as connection:
            try:
                connection.exec_driver_sql(_TAKE_TURN, (f"{wait_seconds:.3f}s",))
            except sa.exc.OperationalError as error:
                raise busy() if isinstance(error.orig, psycopg.errors.LockNotAvailable) else error from None
            yield connection


def _configure(connection: psycopg.Connection[Any], _: object) -> None:
    # The server's keepalives free the write lock of a client that has vanished. Compiling a query never pays here.
    connection.execute(
        "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 4; SET jit = off"
    )
    connection.commit()


def _driver(connection: sa.Connection) -> psycopg.Connection[Any]:
    driver = connection.connection.driver_connection
    assert isinstance(driver, psycopg.Connection)
    return driver


@contextmanager
def _copy(connection: sa.Connection, statement: str) -> Iterator[psycopg.Copy]:
    with _driver(connection).cursor() as cursor, cursor.copy(statement) as copy:
        yield copy
