"""How every kernel is compiled."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import ParamSpec, TypeVar, cast
from zlib import crc32

from numba import njit

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

# All of fast-math but its promise of no NaN or infinity: divergence and missing times must stay visible.
FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}


def kernel(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Compile on first use and cache on disk. A kernel releases the GIL, so plain threads run it in parallel."""
    # numba's cache notices a change to a kernel's own file, but not to what it calls in another. It names its files
    # after the function, so this keeps an upgrade from running the old callee.
    folders = Path(__file__).parent, Path(function.__code__.co_filename).parent
    function.__qualname__ += "".join(f"_{_checksum(folder):x}" for folder in folders)
    # A call that is not inlined goes to another copy of the callee when it is newly compiled than when it comes from
    # the cache, and the two may round differently.
    compiler = njit(cache=True, nogil=True, forceinline=True, fastmath=FAST_MATH, error_model="numpy")
    return cast("Callable[Parameters, Result]", compiler(function))


@cache
def _checksum(folder: Path) -> int:
    return crc32(b"".join(path.read_bytes() for path in sorted(folder.glob("*.py"))))
