"""A table of the users whom the latest writes changed."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "touches",
        sa.Column("position", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("user_key", sa.Integer, primary_key=True, autoincrement=False),
        sqlite_with_rowid=False,
    )
