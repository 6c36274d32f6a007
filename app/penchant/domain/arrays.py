"""The array types that the layers pass to each other."""

from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.int32]  # users, items or features by number; -1 is an unknown one
Offsets = NDArray[np.int64]
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]  # ratings, and times in Unix seconds with NaN for none
Mask = NDArray[np.bool_]


class Sparse(NamedTuple):
    """Compressed sparse rows, in a form that compiled kernels take as it is."""

    starts: Offsets
    columns: Indices
    values: Floats

    def row(self, row: int) -> tuple[Indices, Floats]:
        span = slice(self.starts[row], self.starts[row + 1])
        return self.columns[span], self.values[span]

    def stretch(self, first: int, stop: int) -> "Sparse":
        """Return these rows, numbered from 0."""
        starts = self.starts[first : stop + 1]
        return Sparse(starts - starts[0], self.columns[starts[0] : starts[-1]], self.values[starts[0] : starts[-1]])


@dataclass(frozen=True, eq=False)
class Frozen:
    """A value that an artifact can hold.

    Its fields are arrays, `Sparse` rows, other `Frozen` values, plain JSON values, or tuples of those. Its arrays
    are read-only, as they are when mapped from disk, so a kernel compiles once for both.
    """

    def __post_init__(self) -> None:
        for field in fields(self):
            object.__setattr__(self, field.name, _read_only(getattr(self, field.name)))

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        # Through the constructor, so that a copy's arrays are read-only and cached views stay behind.
        return type(self), tuple(getattr(self, field.name) for field in fields(self))


def _read_only(value: object) -> object:
    if isinstance(value, Sparse):
        return Sparse._make(map(_read_only, value))
    if isinstance(value, np.ndarray):
        value = np.ascontiguousarray(value).view()
        value.flags.writeable = False
    return value
