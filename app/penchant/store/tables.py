"""The schema. A change here needs a revision in `penchant_migrations`.

There are no sequences and no foreign keys: writers take turns, so they number rows themselves, and bulk loads pay
for one index only.
"""

import math

import sqlalchemy as sa

NO_TIME = -math.inf  # unlike NULL, it can be part of a key and equals itself

metadata = sa.MetaData()
_Id = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")  # ordered by bytes on both databases

head = sa.Table(
    "head",  # one row
    metadata,
    sa.Column("identity", sa.Text, primary_key=True),
    sa.Column("position", sa.BigInteger, nullable=False),
    sa.Column("scale_low", sa.Double),
    sa.Column("scale_high", sa.Double),
    sa.Column("last_version", sa.Integer, nullable=False),
    sa.Column("active_version", sa.Integer),
    sa.Column("held", sa.Boolean, nullable=False),
)

users = sa.Table(
    "users",
    metadata,
    sa.Column("key", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("id", _Id, nullable=False),
    sa.Column("position", sa.BigInteger, nullable=False),  # of the last change to anything of theirs, but `touches`
    sa.Column("attributes", sa.Text),  # JSON; NULL until described
    sa.Index("users_by_id", "id", unique=True),
    sa.Index("users_by_position", "position"),
)

items = sa.Table(
    "items",
    metadata,
    sa.Column("key", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("id", _Id, nullable=False),
    sa.Column("position", sa.BigInteger, nullable=False),  # of its first mention, or its last description
    sa.Column("attributes", sa.Text),  # JSON; NULL until described
    sa.Column("title", sa.Text),
    sa.Column("folded_title", sa.Text),  # what a search is matched against
    sa.Column("hidden", sa.Boolean),
    sa.Index("items_by_id", "id", unique=True),
    sa.Index("items_by_position", "position"),
)


def event_columns() -> list[sa.Column[int] | sa.Column[float]]:
    return [
        sa.Column("user_key", sa.Integer, nullable=False),
        sa.Column("item_key", sa.Integer, nullable=False),
        sa.Column("time", sa.Double, nullable=False),
        sa.Column("value", sa.Double, nullable=False),
    ]


ratings = sa.Table(
    "ratings", metadata, *event_columns(), sa.PrimaryKeyConstraint("user_key", "item_key"), sqlite_with_rowid=False
)

interactions = sa.Table(
    "interactions",
    metadata,
    *event_columns(),
    sa.PrimaryKeyConstraint("user_key", "item_key", "time"),
    sqlite_with_rowid=False,
)

touches = sa.Table(
    "touches",  # the latest changes to users, which their own rows do not show yet
    metadata,
    sa.Column("position", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("user_key", sa.Integer, primary_key=True, autoincrement=False),
    sqlite_with_rowid=False,
)

forgotten = sa.Table(
    "forgotten",
    metadata,
    sa.Column("position", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("fingerprint", sa.BigInteger, nullable=False),
    sa.Column("time", sa.Double, nullable=False),
    sa.Index("forgotten_by_fingerprint", "fingerprint"),
)

jobs = sa.Table(
    "jobs",
    metadata,
    sa.Column("job", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("state", sa.Text, nullable=False),
    sa.Column("recipe", sa.Text, nullable=False),  # JSON
    sa.Column("automatic", sa.Boolean, nullable=False),
    sa.Column("attempts", sa.Integer, nullable=False),
    sa.Column("progress", sa.Double, nullable=False),
    sa.Column("stage", sa.Text),
    sa.Column("trainer", sa.Text),
    sa.Column("leased_until", sa.Double),
    sa.Column("version", sa.Integer),
    sa.Column("error", sa.Text),
    sa.Column("created", sa.Double, nullable=False),
    sa.Column("started", sa.Double),
    sa.Column("finished", sa.Double),
    sa.Index("jobs_by_state", "state"),
)

versions = sa.Table(
    "versions",
    metadata,
    sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("artifact", sa.Text),
    sa.Column("position", sa.BigInteger, nullable=False),
    sa.Column("recipe", sa.Text, nullable=False),  # JSON
    sa.Column("report", sa.Text, nullable=False),  # JSON
    sa.Column("rejected", sa.Text),
    sa.Column("created", sa.Double, nullable=False),
)

accuracy = sa.Table(
    "accuracy",
    metadata,
    sa.Column("version", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("hour", sa.BigInteger, primary_key=True, autoincrement=False),  # its start, in Unix seconds
    sa.Column("ratings", sa.BigInteger, nullable=False),
    sa.Column("squared_error", sa.Double, nullable=False),
)
