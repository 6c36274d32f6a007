import json
import random
from zipfile import ZipFile

import pytest
from click.testing import CliRunner

from penchant.artifacts import open_artifacts
from penchant.domain.errors import InputError
from penchant.domain.records import Description, Event
from penchant.settings import Settings
from penchant.store import Store
from penchant_cli.archive import restore_backup, write_backup
from penchant_cli.backup import backup, restore
from penchant_trainer.pipeline import train
from penchant_trainer.recipe import Member, Recipe
from penchant_trainer.run import Run
from tests.databases import KINDS, fresh_database
from tests.penchant.store.helpers import candidate, every_row, rate


def fill(settings):
    """Put something in every table, and train. Return the active artifact's folder."""
    with Store.open(settings) as store:
        rate(store, *((f"u{n % 7}", f"i{n % 5}", 1 + n / 9, n * 0.1 if n % 2 else None) for n in range(35)))
        with store.transaction() as write:
            write.interact([Event("u1", "a\tb\\N", 2, None), Event("u1", "i1", 1, 3)])
            write.describe_items([Description("i1", {"genres": ["é", "\0"]}, 'A "title"\n😀', True)])
            write.describe_users([Description("u1", {"age": 0.1})])
            write.forget("u2")
            write.record_errors("v1", 2, 0.3)
        store.jobs.enqueue({"name": "default"})
        artifacts = open_artifacts(settings)
        return artifacts.path(train(store, artifacts, Recipe.of(Member.of("als-bias", {})), Run()).artifact)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "backup.zip"


@pytest.fixture
def artifact(settings, file):
    artifact = fill(settings)
    write_backup(settings, file, pytest.fail)
    return artifact


@pytest.fixture
def target(tmp_path):
    return Settings(home=tmp_path / "target")


def rewritten(file, changes):
    copy = file.with_name("changed.zip")
    with ZipFile(file) as source, ZipFile(copy, "w") as out:
        for name, content in ({name: source.read(name) for name in source.namelist()} | changes).items():
            if content is not None:
                out.writestr(name, content)
    return copy


def assert_untouched(target):
    with Store.open(target) as store:
        assert [name for name, rows in every_row(store).items() if rows] == ["head"]
        assert store.position() == 0
    assert list(target.artifact_folder().glob("*")) == []


@pytest.mark.parametrize("target_kind", KINDS)
def test_a_running_store_moves_whole_into_either_database(database_url, target_kind, file, tmp_path):
    fill(Settings())
    with Store.open(Settings()) as source, source.transaction() as write:
        write.describe_items([Description("not committed yet", {})])
        before = every_row(source)
        made = CliRunner().invoke(backup, [str(file)], catch_exceptions=False)
    assert "30 ratings, 2 interactions, 6 users, 6 items and the active model" in made.stdout
    assert file.stat().st_mode & 0o777 == 0o600

    with fresh_database(target_kind, tmp_path) as url:
        target = Settings(home=tmp_path / "target", database_url=url)
        environment = {"PENCHANT_HOME": str(target.home), "PENCHANT_DATABASE_URL": url}
        restored = CliRunner().invoke(restore, [str(file), "--json"], env=environment, catch_exceptions=False)
        assert json.loads(restored.stdout) == {"ratings": 30, "interactions": 2, "users": 6, "items": 6, "model": True}
        with Store.open(target) as store:
            assert every_row(store) == before
            assert all(before.values())
            open_artifacts(target).load(store.versions.active().artifact, store.identity, store.position())
            assert rate(store, ("new", "new", 1)) == write.position
            assert (store.jobs.enqueue("paper").job, store.versions.publish(candidate()).version) == (2, "v2")


def test_a_store_that_holds_anything_is_refused(artifact, file, target):
    with Store.open(target) as store:
        rate(store, ("a", "x", 1))
        before = every_row(store)
        with pytest.raises(InputError, match="not empty"):
            restore_backup(target, file)
        assert every_row(store) == before


def test_a_damaged_file_is_refused_unless_the_damage_is_harmless(artifact, file, target, settings, tmp_path):
    whole, rng, refused = file.read_bytes(), random.Random(0), 0
    flips = (
        whole[:at] + bytes([whole[at] ^ 1 << rng.randrange(8)]) + whole[at + 1 :]
        for at in rng.sample(range(len(whole)), 60)
    )
    with Store.open(settings) as store:
        expected = every_row(store)
    for number, content in enumerate([b"", b"user,item,rating\n", whole[:-1], whole[: len(whole) // 2], *flips]):
        file.write_bytes(content)
        try:
            restore_backup(target, file)
        except InputError:
            refused += 1
            assert_untouched(target)
        else:
            with Store.open(target) as store:
                assert every_row(store) == expected
            target = Settings(home=tmp_path / str(number))
    assert refused > 30


def test_an_archive_that_no_backup_made_is_refused(artifact, file, target, tmp_path):
    with ZipFile(file) as archive:
        contents = json.loads(archive.read("backup.json"))
    inside = f"artifacts/{artifact.name}"
    for changes, message in [
        ({f"{inside}/../../../../../escaped": "x"}, "which no backup does"),
        ({str(tmp_path / "escaped"): "x"}, "which no backup does"),
        ({"tables/users.jsonl": None}, "users.jsonl"),
        ({"tables/users.jsonl": "7\n"}, "users.jsonl"),
        ({"tables/ratings.bin": ""}, "number of rows"),
        ({f"{inside}/0.npy": "x"}, "checksum"),
        ({f"{inside}/{each.name}": None for each in artifact.iterdir()}, "manifest.json"),
        ({"backup.json": json.dumps(contents | {"artifact": "../.."})}, "damaged"),
        ({"backup.json": json.dumps(contents | {"revision": "9999"})}, "the release that made it"),
    ]:
        with pytest.raises(InputError, match=message):
            restore_backup(target, rewritten(file, changes))
        assert_untouched(target)
    assert list(tmp_path.rglob("escaped")) == []


def test_only_versions_whose_artifact_is_there_can_be_activated(artifact, file, settings, target):
    with Store.open(settings) as store:
        store.versions.publish(candidate(artifact="../elsewhere"))
        store.versions.activate("v1")
        store.jobs.claim("a trainer that stays behind")
    write_backup(settings, file, pytest.fail)
    restore_backup(target, file)
    with Store.open(target) as store:
        with pytest.raises(InputError, match="not in the backup"):
            store.versions.activate("v2")
        assert store.jobs.claim("trainer").job == 1


def test_a_damaged_model_does_not_stop_a_backup(artifact, file, settings, target):
    (artifact / "0.npy").unlink()
    warnings = []
    assert not write_backup(settings, file, warnings.append).model
    assert "left out" in warnings[0]
    assert restore_backup(target, file).ratings == 30
    with Store.open(target) as store:
        assert store.status().active_version is None


def test_a_backup_destroys_nothing(artifact, file, settings, target):
    database = settings.home / "penchant.db"
    before = database.read_bytes(), file.read_bytes()
    with pytest.raises(InputError, match="is not a backup"):
        write_backup(settings, database, pytest.fail)
    with pytest.raises(InputError, match="nothing to back up"):
        write_backup(target, file, pytest.fail)
    with pytest.raises(InputError, match="cannot write"):
        write_backup(settings, file.parent / "absent" / "backup.zip", pytest.fail)
    assert (database.read_bytes(), file.read_bytes()) == before
    assert list(file.parent.glob(".backup-*")) == []
