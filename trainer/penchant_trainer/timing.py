"""Telling work from the compiler's time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import perf_counter
from typing import Self

from numba.core import event


class Stopwatch:
    """Times a block, less what numba spends compiling kernels or loading them from its cache."""

    seconds = 0.0

    def __enter__(self) -> Self:
        self._compiler = event.TimingListener()
        event.register("numba:compiler_lock", self._compiler)
        self._started = perf_counter()
        return self

    def __exit__(self, *_: object) -> None:
        self.seconds = perf_counter() - self._started - (self._compiler.duration if self._compiler.done else 0)
        event.unregister("numba:compiler_lock", self._compiler)


@contextmanager
def on_first_compile(tell: Callable[[], None]) -> Iterator[None]:
    """Call `tell` once if a kernel in this block is not in numba's cache."""

    class Listener(event.Listener):  # type: ignore[misc]
        told = False

        def on_start(self, _: object) -> None:
            if not self.told:
                self.told = True
                tell()

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield
