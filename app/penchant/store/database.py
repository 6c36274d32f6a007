"""What the store needs of a database, and the errors that it turns failures into."""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from penchant.domain.errors import InputError, UnavailableError

WRITE_WAIT_SECONDS = 60.0
BATCH = 10_000  # rows fetched or merged at once

EVENT_ROW = np.dtype([("user_key", "<i4"), ("item_key", "<i4"), ("time", "<f8"), ("value", "<f8")])
EventRows = NDArray[np.void]
Row = sa.Row[*tuple[Any, ...]]
Parameters = dict[str, Any]
Query = sa.Select[*tuple[Any, ...]]


class Database(ABC):
    """Readers see one committed state and never wait. Writers take turns, so positions follow commit order."""

    def __init__(self, engine: sa.Engine) -> None:
        self.engine = engine
        self._compiled: dict[object, tuple[str, Parameters]] = {}
        self._writer = threading.Lock()  # threads that wait here hold no connection that a reader could use

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        with self._explaining_failures(), self.engine.connect() as connection:
            self._begin_reading(connection)
            yield connection
            connection.commit()  # a rollback would make psycopg drop its prepared statements

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """Wait for the turn to write. What the block does is durable when it ends, or undone if it raises."""
        deadline = time.monotonic() + WRITE_WAIT_SECONDS
        if not self._writer.acquire(timeout=WRITE_WAIT_SECONDS):
            raise busy()
        try:
            with self._explaining_failures(), self._write_turn(max(deadline - time.monotonic(), 0.1)) as connection:
                yield connection
                connection.commit()
        finally:
            self._writer.release()

    def fetch(self, query: sa.Executable, **parameters: object) -> Sequence[Row]:
        with self.reading() as connection:
            return connection.execute(query, parameters).all()

    def stream(self, query: sa.Executable) -> Iterator[Sequence[Row]]:
        with self.reading() as connection:
            yield from in_batches(connection, query)

    def run(self, connection: sa.Connection, build: "Builder", table: sa.Table, rows: Sequence[Parameters]) -> Any:
        """Run a statement for each row of parameters, and return the driver's cursor.

        It is built and compiled once. That and the driver's own cursor make a small write several times cheaper.
        """
        if (build, table) not in self._compiled:
            compiled = build(self, table).compile(dialect=self.engine.dialect)
            self._compiled[build, table] = str(compiled), compiled.params
        sql, constants = self._compiled[build, table]
        cursor = connection.connection.cursor()
        if len(rows) == 1:
            cursor.execute(sql, constants | rows[0])
        else:
            cursor.executemany(sql, [constants | row for row in rows])
        return cursor

    @abstractmethod
    def among(self, column: sa.Column[Any]) -> sa.ColumnElement[bool]:
        """Return the condition that the column is in a list, of any length, which `listed` makes the parameter of."""

    @abstractmethod
    def listed(self, values: Sequence[str] | Sequence[int]) -> Parameters: ...

    @abstractmethod
    def upsert(self, table: sa.Table) -> Any:
        """Return an insert that has `on_conflict_do_update`."""

    @abstractmethod
    def load(self, connection: sa.Connection, table: sa.Table, columns: Sequence[str], rows: Iterable[Any]) -> None:
        """Insert new rows, quickly."""

    @abstractmethod
    def load_events(self, connection: sa.Connection, table: sa.Table, rows: EventRows) -> None:
        """Insert new events, quickly."""

    @abstractmethod
    def read_events(self, connection: sa.Connection, table: sa.Table) -> Iterator[EventRows]:
        """Yield every event in the order of the table's key, some thousands at a time."""

    @abstractmethod
    def analyze(self, connection: sa.Connection, *tables: sa.Table) -> None:
        """Tell the query planner that these tables have taken a bulk load."""

    @abstractmethod
    def _begin_reading(self, connection: sa.Connection) -> None: ...

    @abstractmethod
    def _write_turn(self, wait_seconds: float) -> AbstractContextManager[sa.Connection]:
        """Begin a transaction that keeps the writers of other processes out."""

    @contextmanager
    def _explaining_failures(self) -> Iterator[None]:
        driver = self.engine.dialect.loaded_dbapi
        try:
            yield
        except UnicodeEncodeError:
            raise InputError("text must be valid Unicode") from None
        except (sa.exc.DBAPIError, sa.exc.TimeoutError, driver.Error) as error:
            cause = getattr(error, "orig", error)
            reason = str(cause).partition("\n")[0]
            if password := self.engine.url.password:
                reason = reason.replace(password, "***")
            if isinstance(cause, driver.DataError):
                raise InputError(f"the database refused a value: {reason}") from None
            raise UnavailableError(f"the database cannot be used: {reason}") from None


Builder = Callable[[Database, sa.Table], Any]  # returns a statement on the table


def busy() -> UnavailableError:
    return UnavailableError(f"another write, such as an import, has held the store for {WRITE_WAIT_SECONDS:g} s")


def in_batches(connection: sa.Connection, query: sa.Executable) -> Iterator[Sequence[Row]]:
    with connection.execute(query, execution_options={"yield_per": BATCH}) as result:
        yield from result.partitions(BATCH)


def slices(count: int, size: int = BATCH) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, count, size))
