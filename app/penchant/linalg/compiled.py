"""How every kernel is compiled."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

from numba import njit

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

# All of fast-math but its promise of no NaN or infinity: divergence and missing times must stay visible.
FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}


def kernel(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Compile on first use and cache on disk. A kernel releases the GIL, so plain threads run it in parallel."""
    compiler = njit(cache=True, nogil=True, fastmath=FAST_MATH, error_model="numpy")
    return cast("Callable[Parameters, Result]", compiler(function))
