"""Bulk imports: all or nothing, and no change when the store already holds the rows."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Literal

import numpy as np
import sqlalchemy as sa

from penchant.domain.arrays import Indices, Mask
from penchant.domain.events import Events, Table
from penchant.domain.records import Description
from penchant.domain.scale import DEFAULT_SCALE, Scale
from penchant.store.database import BATCH, EVENT_ROW, Database, EventRows, slices
from penchant.store.descriptions import check_descriptions
from penchant.store.events import check_numbers, check_scale_holds_stored, replaces
from penchant.store.keys import check_ids, find_keys, next_key
from penchant.store.tables import NO_TIME, event_columns, interactions, items, ratings, users
from penchant.store.transaction import Counts, Progress, Transaction

_staged = sa.Table("staged", sa.MetaData(), *event_columns(), prefixes=["TEMPORARY"])


class Imports:
    """A dry run counts the same and refuses the same, but writes nothing and keeps no writer waiting."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def ratings(self, table: Table, scale: Scale, progress: Progress | None = None, dry_run: bool = False) -> Counts:
        """Store the ratings, and make this the store's scale."""
        _check(ratings, table, scale)
        with self._begin(dry_run) as transaction:
            if dry_run and scale != transaction.scale:
                check_scale_holds_stored(transaction.connection, scale)
            elif not dry_run and len(table.events):
                transaction.set_scale(scale)
            return _merge(transaction, ratings, table, progress, dry_run)

    def interactions(self, table: Table, progress: Progress | None = None, dry_run: bool = False) -> Counts:
        _check(interactions, table, DEFAULT_SCALE)
        with self._begin(dry_run) as transaction:
            return _merge(transaction, interactions, table, progress, dry_run)

    def items(
        self, descriptions: Sequence[Description], progress: Progress | None = None, dry_run: bool = False
    ) -> Counts:
        check_descriptions(descriptions)
        with self._begin(dry_run) as transaction:
            return transaction.describe(items, descriptions, progress, dry_run)

    def users(
        self, descriptions: Sequence[Description], progress: Progress | None = None, dry_run: bool = False
    ) -> Counts:
        check_descriptions(descriptions)
        with self._begin(dry_run) as transaction:
            return transaction.describe(users, descriptions, progress, dry_run)

    def are_all_new(self, side: Literal["items", "users"], ids: Sequence[str]) -> bool:
        """Return whether the store knows some items, or users, but none of these."""
        table = items if side == "items" else users
        with self._database.reading() as connection:
            found = (find_keys(self._database, connection, table, ids[span]) for span in slices(len(ids)))
            return bool(ids) and next_key(connection, table) > 1 and not any(found)

    @contextmanager
    def _begin(self, dry_run: bool) -> Iterator[Transaction]:
        if dry_run:
            with self._database.reading() as connection:
                yield Transaction(self._database, connection)
        else:
            with Transaction.begin(self._database) as transaction:
                yield transaction


def _check(target: sa.Table, table: Table, scale: Scale) -> None:
    check_ids(table.user_ids)
    check_ids(table.item_ids)
    values, times = table.events.values, table.events.times
    extremes = [values.min(), values.max()] if len(values) else []  # NaN if any value is
    check_numbers(target, extremes, [] if times is None else times[np.isinf(times)], scale)


def _merge(
    transaction: Transaction, target: sa.Table, table: Table, progress: Progress | None, dry_run: bool
) -> Counts:
    table = table.trimmed()
    database, connection, events = transaction.database, transaction.connection, table.events
    first_new_user = next_key(connection, users)
    user_keys = _keys(transaction, users, table.user_ids, dry_run)
    item_keys = _keys(transaction, items, table.item_ids, dry_run)
    distinct = replaced = unchanged = done = 0
    for block in events.by_user(user_keys, item_keys):
        rows = _distinct_rows(block, target)
        # Rows of new users can clash with nothing, so they go straight in.
        of_known_users, of_new_users = np.split(rows, [np.searchsorted(rows["user_key"], first_new_user)])
        if len(of_known_users):
            kept, replacing = _merge_rows(transaction, target, of_known_users, dry_run)
            unchanged, replaced = unchanged + kept, replaced + replacing
        if not dry_run:
            database.load_events(connection, target, of_new_users)
        distinct, done = distinct + len(rows), done + len(block)
        if progress:
            progress(done / len(events))
    if distinct - unchanged >= BATCH and not dry_run:
        database.analyze(connection, target, users, items)
    transaction.position += distinct - unchanged
    return Counts(distinct - unchanged, replaced, unchanged)


def _merge_rows(transaction: Transaction, target: sa.Table, rows: EventRows, dry_run: bool) -> tuple[int, int]:
    """Merge through a staging table. Return how many rows changed nothing, and how many replaced one."""
    _staged.create(transaction.connection)
    transaction.database.load_events(transaction.connection, _staged, rows)
    execute = transaction.connection.execute
    # A scalar subquery is always one probe of the key, where a join might scan the target for every block.
    same_key = [column == _staged.c[column.name] for column in target.primary_key]
    replacing = sa.select(replaces(_staged.c, target.c)).where(*same_key).correlate(_staged).scalar_subquery()
    unchanged = execute(_staged.delete().where(~replacing)).rowcount
    replaced = execute(sa.select(sa.func.count()).select_from(_staged).where(replacing)).scalar_one()
    if not dry_run:
        # SQLite cannot parse an upsert from a query that has no WHERE.
        insert = transaction.database.upsert(target).from_select(target.c.keys(), _staged.select().where(sa.true()))
        new = {"time": insert.excluded.time, "value": insert.excluded.value}
        execute(insert.on_conflict_do_update(index_elements=target.primary_key, set_=new))
        execute(users.update().where(users.c.key.in_(sa.select(_staged.c.user_key))).values(position=transaction.stamp))
    _staged.drop(transaction.connection)
    return unchanged, replaced


def _keys(transaction: Transaction, table: sa.Table, ids: list[str], dry_run: bool) -> Indices:
    """Return the key of each id. New ones are numbered in text order, which spares a snapshot its sort."""
    names = sorted(set(ids))
    first_new = next_key(transaction.connection, table)
    keys = find_keys(transaction.database, transaction.connection, table, names) if first_new > 1 else {}
    new = [name for name in names if name not in keys]
    keys |= {name: key for key, name in enumerate(new, first_new)} if dry_run else transaction.add_ids(table, new)
    return np.fromiter(map(keys.__getitem__, ids), np.int32, len(ids))


def _distinct_rows(events: Events, target: sa.Table) -> EventRows:
    """Return the row that stands for each key of the target, in the order of that key."""
    if target is ratings:
        events = events.one_per_pair()
    rows = np.empty(len(events), EVENT_ROW)
    rows["user_key"], rows["item_key"], rows["value"] = events.users, events.items, events.values
    rows["time"] = NO_TIME if events.times is None else np.where(np.isnan(events.times), NO_TIME, events.times)
    if target is ratings:
        return rows
    pairs = events.pair_keys()
    order = np.lexsort((rows["time"], pairs))
    rows, pairs = rows[order], pairs[order]
    is_last: Mask = np.append((pairs[1:] != pairs[:-1]) | (rows["time"][1:] != rows["time"][:-1]), True)
    return rows[is_last]
