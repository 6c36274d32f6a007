"""Artifacts that live in a bucket. The folder holds this machine's copies, which its workers map."""

import logging
import time
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from secrets import token_hex

from filelock import FileLock

from penchant.artifacts.bucket import Bucket
from penchant.artifacts.folder import STRAY_SECONDS, Artifacts, remove
from penchant.artifacts.manifest import MANIFEST, DamageError, Manifest, name_prefix, verify
from penchant.domain.errors import ArtifactError, BucketError

UPLOAD_PAUSES = (1, 2, 4, 8, 15, 30, 30)  # seconds between tries, as a whole training is at stake
DOWNLOAD_PAUSES = (1,)  # so that one broken connection does not waste the files before
FRESH_SECONDS = 60  # a younger copy may be of a version that came after the caller listed them

logger = logging.getLogger(__name__)


class CachedArtifacts(Artifacts):
    """An artifact is in the bucket while its manifest is, so that is uploaded last and deleted first."""

    def __init__(self, url: str, cache: Path) -> None:
        super().__init__(cache)
        self._bucket = Bucket(url)

    def names(self) -> list[str]:
        return sorted(name for name, files in self._bucket.listing().items() if MANIFEST in files)

    def check_writable(self, store_id: str) -> None:
        name = name_prefix(store_id) + token_hex(8)
        self._bucket.listing(name)  # first, as some servers answer a write by making the missing bucket
        with self._staging(store_id) as staged:
            (staged / "probe").touch()
            self._bucket.upload(staged / "probe", name)
        self._bucket.delete(name, ["probe"])

    def delete(self, name: str) -> None:
        super().delete(name)
        with _until_the_next_pruning():
            for files in self._bucket.listing(name).values():
                self._delete_from_bucket(name, files)

    def delete_strays(self, store_id: str, kept: Container[str]) -> None:
        self.trim_cache(kept)
        with _until_the_next_pruning():
            for name, files in self._bucket.listing(name_prefix(store_id)).items():
                if name not in kept and time.time() - self._bucket.modified(name, files) > STRAY_SECONDS:
                    self._delete_from_bucket(name, files)

    def trim_cache(self, kept: Container[str]) -> None:
        self._remove_old("[!.]*", FRESH_SECONDS, kept)
        self._remove_old(".*", STRAY_SECONDS, kept)

    def _obtain(self, name: str) -> Manifest:
        with suppress(DamageError):
            return verify(self.path(name), name)
        files = self._bucket.listing(name).get(name, [])  # before the lock, so that workers wait out an outage together
        if MANIFEST not in files:
            raise ArtifactError(f"artifact {name} is not in {self._bucket.url}")
        try:
            with FileLock(self._folder.with_suffix(".lock")):
                with suppress(DamageError):
                    return verify(self.path(name), name)  # another worker was first
                return self._download(name, files)
        except OSError as error:
            raise ArtifactError(f"artifact {name} cannot be cached in {self._folder}: {error}") from error

    def _download(self, name: str, files: list[str]) -> Manifest:
        staged = self._folder / ".download"  # always the same, so that killed downloads do not pile up
        remove(staged)
        staged.mkdir(parents=True)
        try:
            for file in files:
                _retry(partial(self._bucket.download, name, staged / file), DOWNLOAD_PAUSES)
            manifest = verify(staged, name)
            self._move_in(staged, name)
        finally:
            remove(staged)
        logger.info("downloaded artifact %s", name)
        return manifest

    def _keep(self, staged: Path, name: str) -> None:
        for file in sorted(staged.iterdir(), key=lambda file: file.name == MANIFEST):
            _retry(partial(self._bucket.upload, file, name), UPLOAD_PAUSES)
        self._move_in(staged, name)

    def _delete_from_bucket(self, name: str, files: list[str]) -> None:
        self._bucket.delete(name, sorted(files, key=lambda file: file != MANIFEST))


def _retry(transfer: Callable[[], None], pauses: Iterable[float]) -> None:
    for pause in pauses:
        try:
            return transfer()
        except BucketError as error:
            logger.warning("%s; trying again in %g s", error, pause)
            time.sleep(pause)
    return transfer()


@contextmanager
def _until_the_next_pruning() -> Iterator[None]:
    """A deletion that fails stops nothing: what stays is a stray, which is found again."""
    try:
        yield
    except BucketError as error:
        logger.warning("old artifacts stay until the next pruning: %s", error)
