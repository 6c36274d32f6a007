"""Fixtures that give a test an empty database of each kind. Import the ones that a test module uses."""

import os
import uuid
from contextlib import contextmanager

import pytest
import sqlalchemy as sa

KINDS = ["sqlite", pytest.param("postgres", marks=pytest.mark.slow)]


@contextmanager
def fresh_database(kind, folder):
    """Yield the URL of a new database, and drop it afterwards."""
    name = f"test_{uuid.uuid4().hex}"
    if kind == "sqlite":
        yield f"sqlite:///{folder / name}.db"
        return
    server = os.environ.get("PENCHANT_TEST_POSTGRES_URL")
    if not server:
        pytest.skip("needs PostgreSQL: set PENCHANT_TEST_POSTGRES_URL to what `.ci/postgres start` prints")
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


def _administer(server, statement):
    import psycopg

    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(statement)
