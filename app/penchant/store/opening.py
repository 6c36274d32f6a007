"""Connect to the database that the settings name, and bring its schema up to date."""

from pathlib import Path
from typing import TYPE_CHECKING

import sqlalchemy as sa

from penchant.domain.errors import InputError, UnavailableError
from penchant.settings import Settings
from penchant.store.database import Database
from penchant.store.sqlite import Sqlite

if TYPE_CHECKING:
    from alembic.config import Config

REVISION = "0002"  # the newest in penchant_migrations; stated here so that opening needs no Alembic
REVISION_TABLE = "penchant_revision"
SQLITE_FILE = "penchant.db"


def open_database(settings: Settings) -> Database:
    database = _connect(settings)
    try:
        with database.reading() as connection:
            current = _is_current(connection)
        if not current:
            with database.writing() as connection:
                _migrate(connection)
    except BaseException:
        database.engine.dispose()
        raise
    return database


def alembic_config(connection: sa.Connection) -> "Config":
    from alembic.config import Config  # slow to import

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "penchant_migrations:.")
    return config


def _connect(settings: Settings) -> Database:
    if settings.database_url is None:
        try:
            return Sqlite(settings.make_home().absolute() / SQLITE_FILE)
        except OSError as error:
            raise UnavailableError(f"PENCHANT_HOME cannot be used: {error}") from None
    # The message never repeats the URL: in a malformed one, any part may be the password.
    refusal = InputError(
        "PENCHANT_DATABASE_URL must look like postgresql://user:password@host:5432/database or sqlite:///file, "
        "with any @ in the user or password written as %40"
    )
    try:
        url = sa.make_url(settings.database_url)
    except (sa.exc.ArgumentError, ValueError):
        raise refusal from None
    backend = url.get_backend_name()
    if backend == "sqlite" and url.database and url.database != ":memory:":
        return Sqlite(Path(url.database).resolve())
    if backend in ("postgresql", "postgres") and settings.database_url.count("@") <= 1:
        from penchant.store.postgres import Postgres  # its driver is slow to import

        return Postgres(url)
    raise refusal


def _is_current(connection: sa.Connection) -> bool:
    if not sa.inspect(connection).has_table(REVISION_TABLE):
        return False
    found: str = connection.exec_driver_sql(f"SELECT version_num FROM {REVISION_TABLE}").scalar_one()
    if found > REVISION:
        raise InputError(
            f"a newer Penchant has upgraded this store (to schema {found}; this one knows {REVISION}): "
            "install that release, or restore a backup made before the upgrade"
        )
    return found == REVISION


def _migrate(connection: sa.Connection) -> None:
    if not _is_current(connection):  # another process may have had its turn first
        from alembic import command

        command.upgrade(alembic_config(connection), REVISION)
