"""The first schema."""

import uuid

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    _create_head()
    _create_data()
    _create_training()


def _create_head() -> None:
    head = op.create_table(
        "head",
        sa.Column("identity", sa.Text, primary_key=True),
        sa.Column("position", sa.BigInteger, nullable=False),
        sa.Column("scale_low", sa.Double),
        sa.Column("scale_high", sa.Double),
        sa.Column("last_version", sa.Integer, nullable=False),
        sa.Column("active_version", sa.Integer),
        sa.Column("held", sa.Boolean, nullable=False),
    )
    op.execute(head.insert().values(identity=uuid.uuid4().hex, position=0, last_version=0, held=False))


def _create_data() -> None:
    of_items: list[sa.schema.SchemaItem] = [
        sa.Column("title", sa.Text),
        sa.Column("folded_title", sa.Text),
        sa.Column("hidden", sa.Boolean),
    ]
    for name, own_columns in [("users", []), ("items", of_items)]:
        op.create_table(
            name,
            sa.Column("key", sa.Integer, primary_key=True, autoincrement=False),
            sa.Column("id", sa.Text().with_variant(sa.Text(collation="C"), "postgresql"), nullable=False),
            sa.Column("position", sa.BigInteger, nullable=False),
            sa.Column("attributes", sa.Text),
            *own_columns,
        )
        op.create_index(f"{name}_by_id", name, ["id"], unique=True)
        op.create_index(f"{name}_by_position", name, ["position"])
    for name, rest_of_key in [("ratings", []), ("interactions", ["time"])]:
        op.create_table(
            name,
            sa.Column("user_key", sa.Integer, nullable=False),
            sa.Column("item_key", sa.Integer, nullable=False),
            sa.Column("time", sa.Double, nullable=False),
            sa.Column("value", sa.Double, nullable=False),
            sa.PrimaryKeyConstraint("user_key", "item_key", *rest_of_key),
            sqlite_with_rowid=False,
        )
    op.create_table(
        "forgotten",
        sa.Column("position", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("fingerprint", sa.BigInteger, nullable=False),
        sa.Column("time", sa.Double, nullable=False),
    )
    op.create_index("forgotten_by_fingerprint", "forgotten", ["fingerprint"])


def _create_training() -> None:
    op.create_table(
        "jobs",
        sa.Column("job", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("recipe", sa.Text, nullable=False),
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
    )
    op.create_index("jobs_by_state", "jobs", ["state"])
    op.create_table(
        "versions",
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("artifact", sa.Text),
        sa.Column("position", sa.BigInteger, nullable=False),
        sa.Column("recipe", sa.Text, nullable=False),
        sa.Column("report", sa.Text, nullable=False),
        sa.Column("rejected", sa.Text),
        sa.Column("created", sa.Double, nullable=False),
    )
    op.create_table(
        "accuracy",
        sa.Column("version", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("hour", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("ratings", sa.BigInteger, nullable=False),
        sa.Column("squared_error", sa.Double, nullable=False),
    )
