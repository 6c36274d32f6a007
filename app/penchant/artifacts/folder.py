"""The artifact folder: one read-only subfolder a version, holding a manifest and arrays that can be mapped."""

import hashlib
import json
import os
import shutil
import tempfile
import time
import zlib
from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from penchant.artifacts.codec import decode, encode
from penchant.domain.errors import ArtifactError
from penchant.domain.report import Report
from penchant.scoring.recommender import Recommender

FORMAT = 1
MANIFEST = "manifest.json"
STRAY_SECONDS = 3_600  # a younger folder that no version names may be one that a trainer is about to publish


@dataclass(frozen=True)
class Artifact:
    name: str
    position: int  # the store's position that it was trained to
    report: Report
    recommender: Recommender


class Artifacts:
    """A name ends with the manifest's digest, and the manifest holds each array's, so any damage shows."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def path(self, name: str) -> Path:
        return self._folder / name

    def names(self) -> list[str]:
        return sorted(path.parent.name for path in self._folder.glob(f"[!.]*/{MANIFEST}"))

    def publish(self, recommender: Recommender, store_id: str, position: int, report: Report) -> str:
        """Write an artifact aside, sync it and rename it into place. Return its name."""
        self._folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=f".{_prefix(store_id)}", dir=self._folder) as aside:
            staged = Path(aside, "artifact")
            staged.mkdir()
            checksums: dict[str, int] = {}

            def save(array: NDArray[Any]) -> str:
                file = f"{len(checksums)}.npy"
                np.save(staged / file, array, allow_pickle=False)
                _seal(staged / file)
                checksums[file] = _checksum(staged / file)
                return file

            content = {
                "format": FORMAT,
                "created": time.time(),
                "store": store_id,
                "position": position,
                "report": report.model_dump(mode="json"),
                "recommender": encode(recommender, save),
                "checksums": checksums,
            }
            manifest = json.dumps(content, indent=1).encode()
            (staged / MANIFEST).write_bytes(manifest)
            _seal(staged / MANIFEST)
            sync(staged)
            name = _prefix(store_id) + _digest(manifest)
            staged.rename(self.path(name))
        sync(self._folder)
        return name

    def load(self, name: str, store_id: str, store_position: int) -> Artifact:
        """Check an artifact against its checksums and the store, and map it into memory."""
        try:
            return self._load(name, store_id, store_position)
        except (OSError, ValueError, TypeError, LookupError, ImportError, AttributeError) as error:
            raise ArtifactError(f"artifact {name} cannot be read: {error}") from error

    def delete(self, name: str) -> None:
        shutil.rmtree(self.path(name), ignore_errors=True)  # another trainer may be deleting it too

    def delete_strays(self, store_id: str, kept: Container[str]) -> None:
        """Delete what this store's killed trainers left behind. Another store's folders are not touched."""
        for path in self._folder.glob(f"*{_prefix(store_id)}*"):
            with suppress(FileNotFoundError):  # another trainer was first
                if path.name not in kept and time.time() - path.stat().st_mtime > STRAY_SECONDS:
                    self.delete(path.name)

    def _load(self, name: str, store_id: str, store_position: int) -> Artifact:
        folder = self.path(name)
        manifest = (folder / MANIFEST).read_bytes()
        if not name.endswith(_digest(manifest)):
            raise ArtifactError(f"artifact {name} is damaged: {MANIFEST} does not match its checksum")
        content = json.loads(manifest)
        if content["format"] > FORMAT:
            raise ArtifactError(f"artifact {name} was written by a newer Penchant; upgrade this one")
        if content["store"] != store_id:
            raise ArtifactError(f"artifact {name} was trained on another store")
        if content["position"] > store_position:
            raise ArtifactError(f"artifact {name} is ahead of its store, which may have been put back from a copy")

        def load(file: str) -> NDArray[Any]:
            if _checksum(folder / file) != content["checksums"][file]:
                raise ArtifactError(f"artifact {name} is damaged: {file} does not match its checksum")
            return np.asarray(np.load(folder / file, mmap_mode="r", allow_pickle=False))

        report = Report.model_validate(content["report"])
        return Artifact(name, content["position"], report, decode(content["recommender"], load))


def _prefix(store_id: str) -> str:
    return f"{store_id[:8]}-"


def _digest(manifest: bytes) -> str:
    return hashlib.sha256(manifest).hexdigest()[:16]


def _checksum(path: Path) -> int:
    total = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            total = zlib.crc32(block, total)
    return total


def _seal(path: Path) -> None:
    sync(path)
    path.chmod(0o444)


def sync(path: Path) -> None:
    """Wait until a file's content, or a folder's entries, are on disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
