"""One Dask client, and the workers that it began with."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Collection, Coroutine
from concurrent import futures
from importlib.metadata import PackageNotFoundError, version
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from distributed import Client

from penchant.domain.errors import ClusterError
from penchant_trainer.cluster.parcel import Parcel

CONNECT_SECONDS, POLL_SECONDS = 10, 0.5
WORKER_SECONDS, PAUSE_SECONDS = 60, 20  # of waiting for any worker, and for one that Dask has paused for its memory

Result = TypeVar("Result")

logger = logging.getLogger(__name__)


class WorkerLost(Exception):
    """A worker that a step needs has died, left or run short of memory, or the crew is out of date."""


class Crew:
    """All that it has sent to the workers is dropped when it closes.

    Its coroutines run on the client's own event loop, where they can be given up if a worker falls silent.
    """

    def __init__(self, address: str) -> None:
        try:
            self.client: Any = Client(address, timeout=CONNECT_SECONDS, set_as_default=False, direct_to_workers=True)
        except (OSError, ValueError, TypeError) as error:
            raise ClusterError(f"cannot reach the Dask scheduler at {address}: {error}") from None
        # Transfers that are given up fail with nobody to hear them. The step itself reports what matters.
        self.client.loop.asyncio_loop.set_exception_handler(lambda _, context: logger.debug("%s", context))
        self.threads: dict[str, int] = {}  # by worker
        self.held: WeakKeyDictionary[object, asyncio.Future[Any]] = WeakKeyDictionary()  # blocks, while in use
        self.spent = False
        self._checked, self._mustered = set[str](), set[str]()

    def is_broken(self) -> bool:
        return self.spent or self.client.status != "running"

    def close(self) -> None:
        self.spent = True
        self.client.close()

    def complete(self, step: Coroutine[Any, Any, Result], watch: Callable[[], None]) -> Result:
        """Run a coroutine to its end. `watch` is called meanwhile, and may raise to stop it."""
        running = asyncio.run_coroutine_threadsafe(step, self.client.loop.asyncio_loop)
        try:
            while not futures.wait([running], POLL_SECONDS).done:
                watch()
                if self.is_broken() or running.cancelled():
                    raise WorkerLost("the connection to the scheduler broke")
            return running.result()
        finally:
            running.cancel()

    async def muster(self) -> None:
        """Wait for a worker, and take on all that are at work. Later, see that no worker has joined or left."""
        if self.threads:
            if await self._present() != self._mustered:
                raise WorkerLost("a worker has joined or left")
            return

        async def of_scheduler() -> dict[str, str]:
            return {"the scheduler": await self.client.run_on_scheduler(version, "penchant")}

        await _check_releases(of_scheduler())
        deadline = time.monotonic() + WORKER_SECONDS
        while True:
            self._mustered = await self._present()  # one that joins after this is noticed at the next step
            self.threads = {worker: n for worker, n in (await self._at_work()).items() if worker in self._mustered}
            if self.threads:
                return
            if time.monotonic() > deadline:
                cause = "Dask has paused them for lack of memory" if self._mustered else "start one"
                raise ClusterError(f"the Dask scheduler has had no worker at work for {WORKER_SECONDS} s; {cause}")
            await asyncio.sleep(POLL_SECONDS)

    async def needing(self, workers: Collection[str], work: Awaitable[Result]) -> Result:
        """Await the work for as long as these workers, and at least one, are there and not paused for long."""
        task, all_well = asyncio.ensure_future(work), time.monotonic()
        try:
            while True:
                await asyncio.wait([task], timeout=POLL_SECONDS)
                if task.done() and not task.exception():
                    return task.result()
                present = await self._present()  # a loss also explains whatever error came with it
                if lost := set(workers if present else self.threads) - present:
                    raise WorkerLost(f"{min(lost)} is gone")
                if task.done():
                    return task.result()
                running = await self._at_work()
                if running and running.keys() >= set(workers):
                    all_well = time.monotonic()
                elif time.monotonic() > all_well + PAUSE_SECONDS:
                    raise WorkerLost("Dask has paused a worker for lack of memory")
        finally:
            task.cancel()

    async def send(self, worker: str, *values: object) -> list[Any]:
        """Return a future of a `Parcel` on that worker for each value."""
        parcels = list(map(Parcel, values))
        return list(await self.client.scatter(parcels, workers=[worker], hash=False, timeout=WORKER_SECONDS))

    async def _present(self) -> set[str]:
        """Return the workers that the scheduler has now, once each is known to have this release."""
        workers = set(await self.client.nthreads())
        if new := workers - self._checked:
            await _check_releases(self.client.run(version, "penchant", workers=list(new)))
            self._checked |= new
        return workers

    async def _at_work(self) -> dict[str, int]:
        """Return the threads of each worker that is not paused or leaving."""
        return dict(sorted((await self.client.scheduler.ncores_running()).items()))


async def _check_releases(asking: Awaitable[dict[str, str]]) -> None:
    """Refuse machines with other code: a kernel that is given other arrays than it expects could do anything."""
    ours = version("penchant")
    try:
        releases = await asyncio.wait_for(asking, WORKER_SECONDS)
    except PackageNotFoundError:
        raise ClusterError(f"the Dask scheduler and every worker need Penchant {ours} installed") from None
    for machine, release in releases.items():
        if release != ours:
            raise ClusterError(f"{machine} has Penchant {release}, and this is {ours}; install one release on all")
