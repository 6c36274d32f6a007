"""Writes that share one commit."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import sqlalchemy as sa

from penchant.domain.records import Description, Event
from penchant.domain.scale import Scale
from penchant.store import tables
from penchant.store.accuracy import add_errors
from penchant.store.database import Builder, Database, Parameters, slices
from penchant.store.descriptions import DESCRIBING, check_descriptions, from_row, merged, select_listed, to_columns
from penchant.store.events import check_events, check_scale_holds_stored, upsert_event
from penchant.store.keys import check_ids, find_keys, key_of, next_key
from penchant.store.status import read_status
from penchant.store.tables import NO_TIME, head, interactions, items, ratings, users
from penchant.store.touches import settle_when_due, touch
from penchant.store.users import fingerprint

Progress = Callable[[float], object]  # told the share that is done


class Counts(NamedTuple):
    """What became of the distinct rows of a write. Rows that repeat an earlier one's key count once."""

    stored: int  # new, or different from what was there
    replaced: int  # those of the stored that took another's place
    unchanged: int


class Transaction:
    """A method that raises `InputError` has done nothing, so one bad request need not undo the others."""

    def __init__(self, database: Database, connection: sa.Connection) -> None:
        self.database, self.connection = database, connection
        status = read_status(connection)
        self.scale = status.scale
        self.position = status.position  # the store's, once the transaction has ended
        self.stamp = status.position + 1  # marks its rows: past every earlier position, and not past its own
        self._pending: dict[sa.Table, list[Event]] = defaultdict(list)

    @classmethod
    @contextmanager
    def begin(cls, database: Database) -> Iterator["Transaction"]:
        with database.writing() as connection:
            transaction = cls(database, connection)
            yield transaction
            transaction._flush()
            if transaction.position >= transaction.stamp:
                transaction._run(_set_position, head, {"to": transaction.position})
                settle_when_due(connection, transaction.stamp - 1, transaction.position)

    def rate(self, events: Sequence[Event]) -> None:
        check_events(ratings, events, self.scale)
        self._pending[ratings] += events

    def interact(self, events: Sequence[Event]) -> None:
        check_events(interactions, events, self.scale)
        self._pending[interactions] += events

    def describe_items(self, descriptions: Sequence[Description]) -> Counts:
        check_descriptions(descriptions)
        return self.describe(items, descriptions)

    def describe_users(self, descriptions: Sequence[Description]) -> Counts:
        check_descriptions(descriptions)
        return self.describe(users, descriptions)

    def delete_rating(self, user: str, item: str) -> bool:
        """Return whether there was one."""
        check_ids([user, item])
        self._flush()
        pair = (ratings.c.user_key == key_of(users, user)) & (ratings.c.item_key == key_of(items, item))
        key = self.connection.scalar(ratings.delete().where(pair).returning(ratings.c.user_key))
        if key is not None:
            touch(self.database, self.connection, [key], self.stamp)
            self.position += 1
        return key is not None

    def forget(self, user: str) -> bool:
        """Remove all that is stored of a user, and return whether there was anything."""
        check_ids([user])
        self._flush()
        key = self.connection.scalar(users.delete().where(users.c.id == user).returning(users.c.key))
        if key is None:
            return False
        for table in (ratings, interactions):
            self.position += self.connection.execute(table.delete().where(table.c.user_key == key)).rowcount
        self.connection.execute(tables.touches.delete().where(tables.touches.c.user_key == key))
        self.position += 1
        mark = {"position": self.position, "fingerprint": fingerprint(user), "time": time.time()}
        self.connection.execute(tables.forgotten.insert(), mark)
        return True

    def set_scale(self, scale: Scale) -> None:
        self._flush()
        if scale.low > self.scale.low or scale.high < self.scale.high:
            check_scale_holds_stored(self.connection, scale)
        self.connection.execute(head.update().values(scale_low=scale.low, scale_high=scale.high))
        self.position += scale != self.scale
        self.scale = scale

    def record_errors(self, version: str, count: int, squared_error: float) -> None:
        """Add to a version's live accuracy for this hour. That is no change to the data."""
        add_errors(self.database, self.connection, version, count, squared_error)

    def describe(
        self,
        table: sa.Table,
        descriptions: Sequence[Description],
        progress: Progress | None = None,
        dry_run: bool = False,
    ) -> Counts:
        """Merge descriptions that have been checked."""
        updates = defaultdict(list)
        for each in descriptions:
            updates[each.id].append(each)
        ids, columns = list(updates), DESCRIBING[table.name]
        stored_rows = select_listed(self.database, table).add_columns(table.c.key)
        new_key, stored, replaced = next_key(self.connection, table), 0, 0
        for span in slices(len(ids)):
            found = {row[0]: row for row in self.connection.execute(stored_rows, self.database.listed(ids[span])).all()}
            rows, stale = [], []
            for name in ids[span]:
                row = found.get(name)
                before = after = from_row(row[:-1]) if row and row[1] is not None else None
                for update in updates[name]:
                    after = merged(after, update, table)
                if after is None or after == before:
                    continue
                if row:
                    stale.append(row[-1])
                rows.append((row[-1] if row else new_key, name, self.stamp, *to_columns(after, table)))
                new_key += not row
                replaced += before is not None
            stored += len(rows)
            if rows and not dry_run:
                self.connection.execute(
                    table.delete().where(self.database.among(table.c.key)), self.database.listed(stale)
                )
                self.database.load(self.connection, table, ("key", "id", "position", *columns), rows)
                self.position += len(rows)
            if progress:
                progress(min(span.stop / len(ids), 1))
        return Counts(stored, replaced, len(ids) - stored)

    def add_ids(self, table: sa.Table, ids: Sequence[str]) -> dict[str, int]:
        """Give keys to ids that have none."""
        if not ids:
            return {}
        keys = {name: key for key, name in enumerate(ids, next_key(self.connection, table))}
        rows = ((key, name, self.stamp) for name, key in keys.items())
        self.database.load(self.connection, table, ("key", "id", "position"), rows)
        return keys

    def _keys(self, table: sa.Table, ids: set[str]) -> dict[str, int]:
        keys = find_keys(self.database, self.connection, table, list(ids))
        return keys | self.add_ids(table, sorted(ids - keys.keys()))

    def _run(self, build: Builder, table: sa.Table, *rows: Parameters) -> Any:
        return self.database.run(self.connection, build, table, rows)

    def _flush(self) -> None:
        """Write the events that have gathered, in a few statements however many requests brought them."""
        for table, events in self._pending.items():
            if not events:
                continue
            user_keys = self._keys(users, {event.user for event in events})
            item_keys = self._keys(items, {event.item for event in events})
            rows = [
                {
                    "user_key": user_keys[user],
                    "item_key": item_keys[item],
                    "time": NO_TIME if when is None or math.isnan(when) else float(when),
                    "value": float(value),
                }
                for user, item, value, when in events
            ]
            if changed := self._run(upsert_event, table, *rows).rowcount:
                touch(self.database, self.connection, list(user_keys.values()), self.stamp)
                self.position += changed
        self._pending.clear()


def _set_position(_: Database, table: sa.Table) -> sa.Update:
    return table.update().values(position=sa.bindparam("to"))
