"""Folders of files under an fsspec URL. Whatever goes wrong there becomes a `BucketError` that holds no credentials."""

import errno
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from penchant.domain.errors import BucketError, InputError, needs_extra

TIMEOUT_SECONDS = 7
SLOWEST_UPLOAD = 250_000  # bytes a second
_S3 = {
    "config_kwargs": {
        "connect_timeout": TIMEOUT_SECONDS,
        "read_timeout": TIMEOUT_SECONDS,
        "retries": {"mode": "standard", "total_max_attempts": 2},
    },
    "max_concurrency": 4,  # parts of a file that travel at once, each held in memory
    "default_block_size": 8 << 20,  # of a download
}
_OPTIONS: dict[str, dict[str, Any]] = {"s3": _S3, "file": {"auto_mkdir": True}}
_CREDENTIALS = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")


class Bucket:
    def __init__(self, url: str) -> None:
        import fsspec  # slow to import, and a plain folder does without it

        self.url, protocol = url, url.partition("://")[0]
        try:
            # Other machines write here too, so no listing is remembered.
            self._files, root = fsspec.url_to_fs(
                url, use_listings_cache=False, skip_instance_cache=True, **_OPTIONS.get(protocol, {})
            )
        except (ImportError, ValueError) as error:
            lacks_extra = protocol == "s3" and isinstance(error, ImportError)
            cause = f"s3:// {needs_extra('s3')}" if lacks_extra else error
            raise InputError(f"PENCHANT_ARTIFACTS: {cause}") from None
        self._root = root.rstrip("/")
        if protocol == "s3":
            self._files.retries = 1  # s3fs would repeat its client's attempts five times over

    def listing(self, prefix: str = "") -> dict[str, list[str]]:
        """Return the files of each folder whose name starts so."""
        with self._trying("list"):
            paths = self._files.find(self._root, prefix=prefix)
        folders = defaultdict(list)
        for path in paths:
            found = re.fullmatch(r"(\w[\w-]*)/(\w[\w.]*)", path.removeprefix(f"{self._root}/"))
            if found and found[1].startswith(prefix):  # not every file system heeds the prefix
                folders[found[1]].append(found[2])
        return folders

    def upload(self, file: Path, folder: str) -> None:
        # The client's own timeouts do not cover a server that stops reading.
        limit = 4 * TIMEOUT_SECONDS + file.stat().st_size / SLOWEST_UPLOAD
        with self._trying("write to"):
            self._files.put_file(str(file), f"{self._root}/{folder}/{file.name}", timeout=limit)

    def download(self, folder: str, file: Path) -> None:
        with self._trying("read from"):
            self._files.get_file(f"{self._root}/{folder}/{file.name}", str(file))

    def modified(self, folder: str, files: list[str]) -> float:
        """Return when the latest of these files was written."""
        with self._trying("read from"):
            return float(max(self._files.modified(f"{self._root}/{folder}/{file}").timestamp() for file in files))

    def delete(self, folder: str, files: list[str]) -> None:
        """Delete a folder, its files in this order."""
        with self._trying("delete from"), suppress(FileNotFoundError):  # another trainer may be deleting it too
            for file in files:  # one by one, as a bulk request keeps quiet about those that it may not delete
                self._files.rm_file(f"{self._root}/{folder}/{file}")
            if not self._files.async_impl:  # object stores have no folders
                self._files.rmdir(f"{self._root}/{folder}")

    @contextmanager
    def _trying(self, action: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # each file system has errors of its own
            if isinstance(error, OSError) and error.errno == errno.ENOSPC:
                raise  # this machine's disk
            cause = _without_credentials(str(error)) or "it does not answer"
            raise BucketError(f"cannot {action} {self.url}: {cause}") from None


def _without_credentials(message: str) -> str:
    for name in _CREDENTIALS:
        if secret := os.environ.get(name, "").strip():
            message = re.sub(rf"(?<![\w-]){re.escape(secret)}(?![\w-])", "***", message)
    return re.sub(r"(?<=//)[^\s\"']*@|\?[^\s\"']+", "", message)  # a URL's password and query
