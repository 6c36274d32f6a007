"""Ids are opaque text. Models know them by number."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count, pairwise
from typing import Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from penchant.domain.arrays import Frozen, Indices, Offsets

MAX_ID_LENGTH = 256


@dataclass(frozen=True, eq=False)
class Ids(Frozen):
    """Distinct ids numbered from 0, held in arrays so that processes can share one mapped copy."""

    text: NDArray[np.uint8]  # every id's UTF-8, end to end
    starts: Offsets
    sorted_hashes: NDArray[np.uint32]
    hash_order: Indices  # whose hash each of those is

    @classmethod
    def of(cls, names: Sequence[str]) -> Self:
        encoded = [name.encode() for name in names]
        hashes = np.fromiter(map(crc32, encoded), np.uint32, len(encoded))
        order = np.argsort(hashes, kind="stable").astype(np.int32)
        starts = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
        return cls(np.frombuffer(b"".join(encoded), np.uint8), starts, hashes[order], order)

    def __len__(self) -> int:
        return len(self.hash_order)

    def __getitem__(self, index: int) -> str:
        text, starts, _, _ = self._views
        return str(text[starts[index] : starts[index + 1]], "utf-8")

    def __iter__(self) -> Iterator[str]:
        text, starts, _, _ = self._views
        return (str(text[start:end], "utf-8") for start, end in pairwise(starts))

    def find(self, name: str) -> int:
        """Return the id's number, or -1."""
        text, starts, hashes, order = self._views
        encoded = name.encode()
        wanted = crc32(encoded)
        for slot in range(bisect_left(hashes, wanted), len(hashes)):
            if hashes[slot] != wanted:
                break
            index = order[slot]
            if text[starts[index] : starts[index + 1]] == encoded:
                return index
        return -1

    def find_all(self, names: Iterable[str]) -> Indices:
        """Search for all their hashes at once. Only a name that the first id with its hash is not needs `find`."""
        encoded, text = list(map(str.encode, names)), self._views[0]
        if len(self) == 0:
            return np.full(len(encoded), -1, np.int32)
        slots = self.sorted_hashes.searchsorted(np.fromiter(map(crc32, encoded), np.uint32, len(encoded)))
        found = self.hash_order.take(slots, mode="clip")
        for row, start, end in zip(count(), self.starts[found].tolist(), self.starts[1:][found].tolist()):
            if text[start:end] != encoded[row]:
                found[row] = self.find(encoded[row].decode())
        return found

    def hashes(self) -> NDArray[np.uint32]:
        """Return a hash of each id that depends on its text alone."""
        hashes = np.empty_like(self.sorted_hashes)
        hashes[self.hash_order] = self.sorted_hashes
        return hashes

    @cached_property
    def _views(self) -> tuple[memoryview, memoryview, memoryview, memoryview]:
        # Reading one element is several times faster through a memoryview than through NumPy.
        return self.text.data, self.starts.data, self.sorted_hashes.data, self.hash_order.data
