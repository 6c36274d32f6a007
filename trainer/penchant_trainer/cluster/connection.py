"""Trying a step again when a worker is lost."""

import logging
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import CancelledError
from typing import Any, TypeVar

from distributed import KilledWorker

from penchant.domain.errors import ClusterError
from penchant_trainer.cluster.crew import Crew, WorkerLost

ATTEMPTS = 5  # at any one step

Result = TypeVar("Result")

logger = logging.getLogger(__name__)


class KeepsFailing(ClusterError):
    """Every attempt at a step failed."""


class Connection:
    """It keeps one crew for as long as the workers stay the same. Several threads may use it at once."""

    def __init__(self, address: str, watch: Callable[[], None]) -> None:
        self._address, self._watch = address, watch
        self._crew, self._lock, self._closed = Crew(address), threading.Lock(), False

    def attempt(
        self, step: Callable[[Crew], Coroutine[Any, Any, Result]], watch: Callable[[], None] | None = None
    ) -> Result:
        """Do a step, with a new crew if one fails. A step changes nothing here until it has all of its results."""
        for _ in range(ATTEMPTS):
            crew = self._current()
            try:
                with self._lock:
                    crew.complete(crew.muster(), self._watch)
                return crew.complete(step(crew), watch or self._watch)
            except KilledWorker:
                raise ClusterError("one fit ended every Dask worker that tried it; they may lack memory") from None
            except Exception as error:
                # A client that is closed under a step fails in many ways.
                if not (crew.is_broken() or isinstance(error, WorkerLost | OSError | CancelledError)):
                    raise
                cause = str(error).partition("\n")[0] or type(error).__name__
                if not crew.spent:
                    logger.warning("repeating a step with the Dask workers that there are now: %s", cause)
                crew.spent = True
        raise KeepsFailing(
            f"the Dask cluster at {self._address} failed {ATTEMPTS} times in a row ({cause}); "
            "its workers may lack memory, or be out of this machine's reach"
        )

    def close(self) -> None:
        self._closed = True
        self._crew.close()

    def _current(self) -> Crew:
        with self._lock:
            if self._closed:
                raise ClusterError("the work was given up")
            if self._crew.spent:
                self._crew.close()
                self._crew = Crew(self._address)
            return self._crew
