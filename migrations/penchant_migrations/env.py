"""Alembic runs this inside the write transaction that the store hands it."""

from alembic import context

from penchant.store.opening import REVISION_TABLE
from penchant.store.tables import metadata

context.configure(
    connection=context.config.attributes["connection"], target_metadata=metadata, version_table=REVISION_TABLE
)
context.run_migrations()
