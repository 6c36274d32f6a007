"""Empty databases of each kind for tests."""

import os
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

import pytest
import sqlalchemy as sa

from tests.processes import private_server

KINDS = ["sqlite", pytest.param("postgres", marks=pytest.mark.slow)]


@contextmanager
def fresh_database(kind, folder):
    """Yield the URL of a new database, and drop it afterwards."""
    name = f"test_{uuid.uuid4().hex}"
    if kind == "sqlite":
        yield f"sqlite:///{folder / name}.db"
        return
    server = _shared_server()
    _administer(server, f"CREATE DATABASE {name}")
    try:
        yield sa.make_url(server).set(database=name).render_as_string(hide_password=False)
    finally:
        _administer(server, f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(params=KINDS)
def database_url(request, tmp_path, monkeypatch, home):
    """An empty database of each kind in turn. It is also PENCHANT_DATABASE_URL, for `Settings()` and for processes."""
    with fresh_database(request.param, tmp_path) as url:
        monkeypatch.setenv("PENCHANT_DATABASE_URL", url)
        yield url


def private_postgres(parent=None):
    """A `private_server` that takes "start", "stop" and "restart"."""
    _shared_server()  # a test must not be what installs PostgreSQL
    # The server's own user cannot enter tmp_path.
    return private_server("postgres", Path(parent or tempfile.gettempdir(), f"penchant-postgres-{uuid.uuid4().hex}"))


def _shared_server():
    server = os.environ.get("PENCHANT_TEST_POSTGRES_URL")
    if not server:
        pytest.skip("needs PostgreSQL: set PENCHANT_TEST_POSTGRES_URL to what `.ci/postgres start` prints")
    return server


def _administer(server, statement):
    import psycopg

    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(statement)
