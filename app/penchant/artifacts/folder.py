"""The artifact folder: one read-only subfolder a version, which appears whole or not at all."""

import os
import shutil
import tempfile
import time
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from penchant.artifacts.manifest import MANIFEST, Artifact, Manifest, name_prefix, read, verify, write
from penchant.domain.report import Report
from penchant.scoring.recommender import Recommender

STRAY_SECONDS = 3_600  # a younger artifact that no version names may be one that a trainer is about to publish


class Artifacts:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def path(self, name: str) -> Path:
        """Return where an artifact's files are once it has been loaded."""
        return self._folder / name

    def names(self) -> list[str]:
        return sorted(path.parent.name for path in self._folder.glob(f"[!.]*/{MANIFEST}"))

    def check_writable(self, store_id: str) -> None:
        """Raise now what would stop `publish` after a long training."""
        with self._staging(store_id):
            pass

    def publish(self, recommender: Recommender, store_id: str, position: int, report: Report) -> str:
        """Store a new artifact, and return its name."""
        with self._staging(store_id) as staged:
            name = write(staged, recommender, store_id, position, report)
            self._keep(staged, name)
        return name

    def restore(self, name: str, store_id: str, store_position: int, fill: Callable[[Path], None]) -> None:
        """Store a copy of an artifact, if it loads. `fill` puts its files in the folder that it is given."""
        with self._staging(store_id) as staged:
            fill(staged)
            read(staged, name, verify(staged, name), store_id, store_position)
            self._keep(staged, name)

    def load(self, name: str, store_id: str, store_position: int, *, download: bool = True) -> Artifact:
        """Check an artifact against its checksums and the store, and map it into memory.

        Without `download`, only what is on this machine will do.
        """
        manifest = self._obtain(name) if download else verify(self.path(name), name)
        return read(self.path(name), name, manifest, store_id, store_position)

    def delete(self, name: str) -> None:
        remove(self.path(name))

    def delete_strays(self, store_id: str, kept: Container[str]) -> None:
        """Delete what this store's killed trainers left behind. Another store's artifacts are not touched."""
        self._remove_old(f"*{name_prefix(store_id)}*", STRAY_SECONDS, kept)

    def trim_cache(self, kept: Container[str]) -> None:
        """Delete this machine's copies of all other artifacts. A folder holds the originals, so none go."""

    def _obtain(self, name: str) -> Manifest:
        """Return the manifest of an artifact that is whole at its path."""
        return verify(self.path(name), name)

    def _keep(self, staged: Path, name: str) -> None:
        self._move_in(staged, name)

    def _move_in(self, staged: Path, name: str) -> None:
        for file in staged.iterdir():
            sync(file)
            file.chmod(0o444)
        sync(staged)
        remove(self.path(name))
        staged.rename(self.path(name))
        sync(self._folder)

    @contextmanager
    def _staging(self, store_id: str) -> Iterator[Path]:
        self._folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=f".{name_prefix(store_id)}", dir=self._folder) as aside:
            staged = Path(aside, "artifact")  # a temporary folder itself is closed to other users
            staged.mkdir()
            yield staged

    def _remove_old(self, pattern: str, seconds: float, kept: Container[str]) -> None:
        for path in self._folder.glob(pattern):
            with suppress(FileNotFoundError):  # another process was first
                if path.name not in kept and time.time() - path.stat().st_mtime > seconds:
                    remove(path)


def remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)  # another process may be deleting it too


def sync(path: Path) -> None:
    """Wait until a file's content, or a folder's entries, are on disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
