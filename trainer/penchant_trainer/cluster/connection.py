"""Reaching the workers, and trying again when one is lost."""

import asyncio
import logging
import threading
import time
from collections.abc import Awaitable, Callable, Collection, Coroutine
from concurrent import futures
from importlib.metadata import PackageNotFoundError, version
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from distributed import Client, KilledWorker

from penchant.domain.errors import ClusterError
from penchant_trainer.cluster.parcel import Parcel

CONNECT_SECONDS, WORKER_SECONDS, POLL_SECONDS = 10, 60, 0.5
ATTEMPTS = 5  # at any one step

Result = TypeVar("Result")

logger = logging.getLogger(__name__)


class WorkerLost(Exception):
    """A worker that a step needs has died, left or run short of memory."""


class Crew:
    """One client, and the workers that it began with. All that it has sent them is dropped when it closes.

    Its coroutines run on the client's own event loop, where they can be given up if a worker falls silent.
    """

    def __init__(self, address: str) -> None:
        try:
            self.client: Any = Client(address, timeout=CONNECT_SECONDS, set_as_default=False, direct_to_workers=True)
        except (OSError, ValueError) as error:
            raise ClusterError(f"cannot reach the Dask scheduler at {address}: {error}") from None
        self.threads: dict[str, int] = {}  # by worker
        self.held: WeakKeyDictionary[object, asyncio.Future[Any]] = WeakKeyDictionary()  # blocks, while in use
        self.spent = False

    def complete(self, step: Coroutine[Any, Any, Result], watch: Callable[[], None] = lambda: None) -> Result:
        """Run a coroutine to its end. `watch` is called meanwhile, and may raise to stop it."""
        running = asyncio.run_coroutine_threadsafe(step, self.client.loop.asyncio_loop)
        try:
            while not futures.wait([running], POLL_SECONDS).done:
                watch()
                if self.spent or self.client.status != "running" or running.cancelled():
                    raise WorkerLost("the connection to the scheduler broke")
            return running.result()
        finally:
            running.cancel()

    async def at_work(self) -> dict[str, int]:
        """Return the threads of each worker that takes tasks now."""
        return dict(sorted((await self.client.scheduler.ncores_running()).items()))

    async def muster(self) -> None:
        """Wait for a worker, and see that all have this release: a kernel given other arrays could do anything."""
        deadline = time.monotonic() + WORKER_SECONDS
        while not (threads := await self.at_work()):
            if time.monotonic() > deadline:
                raise ClusterError(f"the Dask scheduler has had no worker for {WORKER_SECONDS} s")
            await asyncio.sleep(POLL_SECONDS)
        ours = version("penchant")
        try:
            theirs = await self.needing(threads, self.client.run(version, "penchant", workers=list(threads)))
            theirs["the scheduler"] = await self.client.run_on_scheduler(version, "penchant")
        except PackageNotFoundError:
            raise ClusterError(f"the Dask scheduler and every worker need Penchant {ours} installed") from None
        for machine, release in theirs.items():
            if release != ours:
                raise ClusterError(f"{machine} has Penchant {release}, and this is {ours}; install one release on all")
        self.threads = threads

    async def needing(self, workers: Collection[str], work: Awaitable[Result]) -> Result:
        """Await the work for as long as these workers, and at least one, are there."""
        task = asyncio.ensure_future(work)
        try:
            while not (await asyncio.wait([task], timeout=POLL_SECONDS))[0]:
                present = await self.at_work()
                if lost := set(workers if present else self.threads) - present.keys():
                    raise WorkerLost(f"{min(lost)} has stopped working")
            return task.result()
        finally:
            task.cancel()

    async def send(self, worker: str, *values: object) -> list[Any]:
        """Return a future of a `Parcel` on that worker for each value."""
        return list(await self.client.scatter(list(map(Parcel, values)), workers=[worker], hash=False))


class Connection:
    """It keeps one crew for as long as the workers stay the same."""

    def __init__(self, address: str) -> None:
        self._address, self._lock = address, threading.Lock()
        self._crew = Crew(address)

    def attempt(
        self, step: Callable[[Crew], Coroutine[Any, Any, Result]], watch: Callable[[], None] = lambda: None
    ) -> Result:
        """Do a step, with a new crew if one fails. A step changes nothing here until it has all of its results."""
        for _ in range(ATTEMPTS):
            crew = None
            try:
                crew = self._mustered(watch)
                return crew.complete(step(crew), watch)
            except KilledWorker:
                raise ClusterError("one fit ended every Dask worker that tried it; they may lack memory") from None
            except (WorkerLost, OSError, futures.CancelledError) as error:
                cause = str(error).partition("\n")[0] or type(error).__name__
                if not (crew and crew.spent):
                    logger.warning("repeating a step on the Dask cluster: %s", cause)
                (crew or self._crew).spent = True
        raise ClusterError(
            f"the Dask cluster at {self._address} failed {ATTEMPTS} times in a row ({cause}); "
            "its workers may lack memory, or be out of this machine's reach"
        )

    def close(self) -> None:
        self._crew.spent = True
        self._crew.client.close()

    def _mustered(self, watch: Callable[[], None]) -> Crew:
        with self._lock:
            crew = self._crew
            if crew.spent or (crew.threads and crew.threads != crew.complete(crew.at_work())):
                self.close()
                crew = self._crew = Crew(self._address)
            if not crew.threads:
                crew.complete(crew.muster(), watch)
            return crew
