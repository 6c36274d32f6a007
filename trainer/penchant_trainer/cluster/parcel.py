"""How values travel between machines."""

import pickle
from typing import Any, Generic, Self, TypeVar

import numpy as np

from penchant.linalg.vectors import aligned_zeros

Content = TypeVar("Content")


class Parcel(Generic[Content]):
    """A value whose arrays arrive on cache lines. Dask puts them at any byte, which kernels cannot take."""

    def __init__(self, content: Content) -> None:
        self._buffers: list[pickle.PickleBuffer] = []
        self._head = pickle.dumps(content, 5, buffer_callback=self._buffers.append)

    def open(self) -> Content:
        """Return the value, which shares its arrays with the parcel."""
        content: Content = pickle.loads(self._head, buffers=self._buffers)
        return content

    def __sizeof__(self) -> int:
        return len(self._head) + sum(buffer.raw().nbytes for buffer in self._buffers)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._arrived, (self._head, self._buffers)

    @classmethod
    def _arrived(cls, head: bytes, buffers: list[Any]) -> Self:
        parcel = cls.__new__(cls)
        parcel._head, parcel._buffers = head, list(map(_aligned, buffers))
        return parcel


def _aligned(buffer: Any) -> pickle.PickleBuffer:
    source = np.frombuffer(pickle.PickleBuffer(buffer).raw(), np.uint8)
    copy = aligned_zeros(1, len(source) // 4 + 1)[0].view(np.uint8)[: len(source)]
    copy[:] = source
    return pickle.PickleBuffer(copy)
