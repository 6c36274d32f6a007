"""A backup is one ZIP file: the store's tables, and the active version's artifact."""

import re
import shutil
import tempfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from penchant.artifacts import Artifacts, open_artifacts
from penchant.artifacts.folder import sync
from penchant.domain.errors import ArtifactError, BucketError, InputError
from penchant.settings import Settings
from penchant.store import Store
from penchant.store.dump import CONTENTS, Contents, dump_tables, load_tables, read_contents

_NAME = r"\w[\w.-]*"
_MEMBER = re.compile(rf"{re.escape(CONTENTS)}|tables/{_NAME}|artifacts/{_NAME}/{_NAME}", re.ASCII)
# zipfile raises RuntimeError for a member whose flags or method are damaged.
_DAMAGE = (ArtifactError, BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError)


class Summary(NamedTuple):
    ratings: int
    interactions: int
    users: int
    items: int
    model: bool


def write_backup(settings: Settings, path: Path, warn: Callable[[str], None]) -> Summary:
    """Write aside and rename, so that a failure leaves an earlier backup as it was."""
    artifacts = open_artifacts(settings)
    try:
        if path.exists() and not _may_replace(path):
            raise InputError(f"{path} exists and is not a backup, so it is not replaced")
        with Store.open(settings) as store, tempfile.TemporaryDirectory(prefix=".backup-", dir=path.parent) as aside:
            staged = Path(aside, "backup")
            staged.touch(mode=0o600)
            with ZipFile(staged, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
                contents = dump_tables(store.database, archive)
                artifacts.trim_cache(store.versions.artifacts())
                try:
                    _add_artifact(archive, contents, artifacts)
                except ArtifactError as error:  # the ratings matter more: a model can be trained again
                    warn(f"The active model is left out: {error}")
                    contents.artifact = None
                archive.writestr(CONTENTS, contents.model_dump_json(indent=2))
            sync(staged)
            staged.replace(path)
        sync(path.parent)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    return _summary(contents)


def restore_backup(settings: Settings, path: Path) -> Summary:
    try:
        with ZipFile(path) as archive:
            contents = _checked_contents(archive)
            with Store.open(settings) as store:
                artifacts = open_artifacts(settings)
                artifacts.check_writable(contents.identity)
                load_tables(store.database, archive, lambda: _install_artifact(archive, contents, artifacts))
            return _summary(contents)
    except (InputError, BucketError):  # these are no damage, though their base classes are
        raise
    except _DAMAGE as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{path} is damaged or is not a backup: {cause}") from None
    except OSError as error:
        raise InputError(f"cannot restore {path}: {error}") from None


def _may_replace(path: Path) -> bool:
    if not path.is_file():
        return False
    try:
        with ZipFile(path) as archive:
            return CONTENTS in archive.namelist()
    except BadZipFile:
        return path.stat().st_size == 0


def _add_artifact(archive: ZipFile, contents: Contents, artifacts: Artifacts) -> None:
    if contents.artifact:
        artifacts.load(contents.artifact, contents.identity, contents.position)
        for file in sorted(artifacts.path(contents.artifact).iterdir()):
            archive.write(file, f"artifacts/{contents.artifact}/{file.name}")


def _checked_contents(archive: ZipFile) -> Contents:
    for member in archive.namelist():
        if not _MEMBER.fullmatch(member):
            raise ValueError(f"it holds {member!r}, which no backup does")
    contents = read_contents(archive)
    if damaged := archive.testzip():
        raise ValueError(f"{damaged} does not match its checksum")
    return contents


def _install_artifact(archive: ZipFile, contents: Contents, artifacts: Artifacts) -> list[str]:
    """Put the backup's artifact among the others, and return the names of all."""

    def extract(folder: Path) -> None:
        for member in archive.namelist():
            if member.startswith(f"artifacts/{contents.artifact}/"):
                with archive.open(member) as source, (folder / Path(member).name).open("wb") as target:
                    shutil.copyfileobj(source, target)

    if contents.artifact:
        artifacts.restore(contents.artifact, contents.identity, contents.position, extract)
    return artifacts.names()


def _summary(contents: Contents) -> Summary:
    rows = contents.rows
    return Summary(rows["ratings"], rows["interactions"], rows["users"], rows["items"], contents.artifact is not None)
