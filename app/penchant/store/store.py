"""The store's front."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Self

from penchant.domain.events import Table
from penchant.domain.scale import Scale
from penchant.settings import Settings
from penchant.store import tables
from penchant.store.accuracy import HourlyErrors, read_errors
from penchant.store.database import Database
from penchant.store.importing import Imports
from penchant.store.items import Items
from penchant.store.jobs import Jobs
from penchant.store.opening import open_database
from penchant.store.overview import Overview, read_overview
from penchant.store.snapshots import Snapshot, stream_events, take_snapshot
from penchant.store.status import Status, read_status
from penchant.store.transaction import Transaction
from penchant.store.users import Users
from penchant.store.versions import Versions


class Store:
    """Threads may share one. Every call blocks, and raises `UnavailableError` while the database fails."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self.users, self.items, self.imports = Users(database), Items(database), Imports(database)
        self.jobs, self.versions = Jobs(database), Versions(database)

    @classmethod
    def open(cls, settings: Settings) -> Self:
        """Open the store, making or migrating it if need be."""
        return cls(open_database(settings))

    def close(self) -> None:
        self.database.engine.dispose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def status(self) -> Status:
        """Return the position, the scale and the active version: one row, cheap enough to poll."""
        with self.database.reading() as connection:
            return read_status(connection)

    @property
    def identity(self) -> str:
        """Read anew each time: a restore changes it, perhaps under a trainer that is already running."""
        return self.status().identity

    def position(self) -> int:
        return self.status().position

    def transaction(self) -> AbstractContextManager[Transaction]:
        """Begin writes that are all durable when the block ends, or all undone if it raises."""
        return Transaction.begin(self.database)

    def set_scale(self, scale: Scale) -> None:
        with self.transaction() as write:
            write.set_scale(scale)

    def snapshot(self) -> Snapshot:
        """Return all that a model may learn from, as of one position."""
        return take_snapshot(self.database)

    def stream_ratings(self) -> Iterator[Table]:
        """Yield every rating as of one position, in batches that each list the ids they use."""
        return stream_events(self.database, tables.ratings)

    def stream_interactions(self) -> Iterator[Table]:
        return stream_events(self.database, tables.interactions)

    def overview(self) -> Overview:
        return read_overview(self.database)

    def live_errors(self) -> list[HourlyErrors]:
        """Return what `Transaction.record_errors` has summed, oldest first."""
        return read_errors(self.database)
