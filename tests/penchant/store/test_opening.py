import socket
import traceback

import pytest
from alembic import command
from alembic.script import ScriptDirectory

from penchant.domain.errors import InputError, UnavailableError
from penchant.settings import Settings
from penchant.store import Store
from penchant.store.opening import REVISION, REVISION_TABLE, alembic_config
from tests.penchant.store.helpers import process, rate, stored_ratings


def test_the_default_store_is_in_the_home_and_lasts(tmp_path):
    settings = Settings(home=tmp_path / "odd ?#%20 name")
    with Store.open(settings) as first:
        rate(first, ("a", "x", 1))
    with Store.open(settings) as again, Store.open(Settings()) as other:
        assert first.identity == again.identity != other.identity
        assert stored_ratings(again) == [("a", "x", 1, None)]
        with again.database.reading() as connection:
            modes = [connection.exec_driver_sql(f"PRAGMA {name}").scalar() for name in ("journal_mode", "synchronous")]
    assert modes == ["wal", 2]
    assert (settings.home / "penchant.db").is_file()


def test_the_migrations_make_the_tables_as_they_are_declared(store):
    with store.database.reading() as connection:
        config = alembic_config(connection)
        assert ScriptDirectory.from_config(config).get_heads() == [REVISION]
        command.check(config)


def test_opening_a_current_store_needs_neither_alembic_nor_the_write_lock(store):
    with store.transaction(), process("print('alembic' in sys.modules)") as child:
        assert child.stdout.read() == "False\n"


def test_a_newer_store_is_refused(store):
    with store.database.writing() as connection:
        connection.exec_driver_sql(f"UPDATE {REVISION_TABLE} SET version_num = '9999'")
    with pytest.raises(InputError, match="a newer Penchant"):
        Store.open(Settings())


@pytest.mark.parametrize(
    "url",
    [
        "hunter2",
        "mysql://me:hunter2@127.0.0.1/db",
        "postgresql://me:hunter2/db",
        "postgresql://me:a@hunter2@127.0.0.1/db",
        "postgresql://me:a@hunter2?b@127.0.0.1/db",
        "sqlite://",
    ],
)
def test_a_malformed_url_is_refused_and_not_repeated(url):
    with pytest.raises(InputError, match="PENCHANT_DATABASE_URL") as caught:
        Store.open(Settings(database_url=url))
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))


def test_a_server_that_is_down_is_named_without_the_password():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"postgres://me:hunter2@127.0.0.1:{closed.getsockname()[1]}/db"
        with pytest.raises(UnavailableError, match=r"127\.0\.0\.1") as caught:
            Store.open(Settings(database_url=url))
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))


def test_a_place_that_cannot_hold_a_store_is_named(tmp_path):
    file = tmp_path / "notes.txt"
    file.write_text("not a database\n" * 100)
    with pytest.raises(UnavailableError, match="PENCHANT_HOME"):
        Store.open(Settings(home=file))
    with pytest.raises(UnavailableError, match="not a database"):
        Store.open(Settings(database_url=f"sqlite:///{file}"))
    assert file.read_text() == "not a database\n" * 100
