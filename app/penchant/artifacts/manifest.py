"""One artifact's files: a manifest, and arrays that can be mapped.

A name ends with the manifest's digest, and the manifest holds each array's, so any damage shows.
"""

import hashlib
import json
import mmap
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_hexdigest

from penchant.artifacts.codec import decode, encode
from penchant.domain.errors import ArtifactError
from penchant.domain.report import Report
from penchant.scoring.recommender import Recommender

FORMAT = 1
MANIFEST = "manifest.json"

Manifest = dict[str, Any]


class DamageError(ArtifactError):
    """A file is missing or is not as it was written. Another copy may be whole."""


@dataclass(frozen=True)
class Artifact:
    name: str
    position: int  # the store's position that it was trained to
    report: Report
    recommender: Recommender


def name_prefix(store_id: str) -> str:
    return f"{store_id[:8]}-"


def write(folder: Path, recommender: Recommender, store_id: str, position: int, report: Report) -> str:
    """Fill an empty folder, and return the artifact's name."""
    checksums: dict[str, str] = {}

    def save(array: NDArray[Any]) -> str:
        file = f"{len(checksums)}.npy"
        np.save(folder / file, array, allow_pickle=False)
        checksums[file] = _checksum(folder / file)
        return file

    manifest = {
        "format": FORMAT,
        "created": time.time(),
        "store": store_id,
        "position": position,
        "report": report.model_dump(mode="json"),
        "recommender": encode(recommender, save),
        "checksums": checksums,
    }
    text = json.dumps(manifest, indent=1).encode()
    (folder / MANIFEST).write_bytes(text)
    return name_prefix(store_id) + _digest(text)


def verify(folder: Path, name: str) -> Manifest:
    """Check every byte, and return the manifest."""
    try:
        text = (folder / MANIFEST).read_bytes()
        if not name.endswith(_digest(text)):
            raise DamageError(f"artifact {name} is damaged: {MANIFEST} does not match its checksum")
        manifest: Manifest = json.loads(text)
        if manifest["format"] > FORMAT:
            raise ArtifactError(f"artifact {name} was written by a newer Penchant; upgrade this one")
        for file, checksum in manifest["checksums"].items():
            if (folder / file).stat().st_size == 0 or _checksum(folder / file) != checksum:
                raise DamageError(f"artifact {name} is damaged: {file} does not match its checksum")
    except OSError as error:
        raise DamageError(f"artifact {name} cannot be read: {error}") from error
    return manifest


def read(folder: Path, name: str, manifest: Manifest, store_id: str, store_position: int) -> Artifact:
    """Map a verified artifact into memory, if it fits the store."""
    if manifest["store"] != store_id:
        raise ArtifactError(f"artifact {name} was trained on another store")
    if manifest["position"] > store_position:
        raise ArtifactError(f"artifact {name} is ahead of its store, which may have been put back from a copy")

    def load(file: str) -> NDArray[Any]:
        return np.asarray(np.load(folder / file, mmap_mode="r", allow_pickle=False))

    try:
        report = Report.model_validate(manifest["report"])
        return Artifact(name, manifest["position"], report, decode(manifest["recommender"], load))
    except (OSError, ValueError, TypeError, LookupError, ImportError, AttributeError) as error:
        raise ArtifactError(f"artifact {name} cannot be read: {error}") from error


def _digest(manifest: bytes) -> str:
    return hashlib.sha256(manifest).hexdigest()[:16]


def _checksum(path: Path) -> str:
    # In one call, which copies nothing and gives up the GIL once: block by block, a busy worker would keep it waiting.
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return xxh3_64_hexdigest(content)
