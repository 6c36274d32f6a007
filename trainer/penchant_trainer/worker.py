"""The trainer process: runs queued jobs, queues those that are due, and prunes old versions."""

import logging
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from penchant.artifacts import open_artifacts
from penchant.domain.errors import PenchantError, UnavailableError
from penchant.domain.jobs import Job
from penchant.settings import Settings
from penchant.store import Store
from penchant_trainer.gate import reason_to_reject
from penchant_trainer.pipeline import make_candidate, prune
from penchant_trainer.recipe import Recipe
from penchant_trainer.run import Run, Watcher
from penchant_trainer.schedule import Schedule

POLL_SECONDS, HEARTBEAT_SECONDS, RECONNECT_SECONDS, PRUNE_SECONDS = 0.5, 0.5, 2.0, 3_600

logger = logging.getLogger(__name__)


class LeaseLost(Exception):
    """The job was cancelled, or another trainer has taken it over."""


class Worker:
    def __init__(self, store: Store, settings: Settings, name: str) -> None:
        self._store, self._name, self._cluster = store, name, settings.cluster
        self._artifacts = open_artifacts(settings)
        self._threads = settings.training_threads()
        self._schedule = Schedule(settings.retrain_every, settings.retrain_after)
        self._next_pruning = 0.0
        self._claiming = threading.Lock()

    def run_forever(self) -> None:
        while True:
            try:
                self._store.jobs.release(self._name)  # whatever this name was doing is no longer being done
                logger.info("waiting for jobs")
                while True:
                    if not self.step():
                        time.sleep(POLL_SECONDS)
            except UnavailableError as error:
                logger.warning("waiting for the store: %s", error)
                time.sleep(RECONNECT_SECONDS)

    def step(self) -> bool:
        """Do what is due, and tell whether that included a job."""
        store, now = self._store, time.time()
        if self._schedule.is_due(store, now):
            store.jobs.enqueue(store.versions.recipe_to_retrain(), automatic=True)
        with self._claiming:
            job = store.jobs.claim(self._name)
        if job:
            self._attempt(job)
        if job or now >= self._next_pruning:
            prune(store, self._artifacts)
            self._next_pruning = now + PRUNE_SECONDS
        return job is not None

    def hand_back(self) -> None:
        """Give up the job under way, and take no other. This is for another thread, which then ends the process."""
        self._claiming.acquire()
        with suppress(UnavailableError):
            self._store.jobs.release(self._name, was_told_to_stop=True)

    def _attempt(self, job: Job) -> None:
        logger.info("job %d started", job.job)
        try:
            self._train(job)
        except UnavailableError:
            raise  # not the job's fault: it is tried again
        except LeaseLost:
            logger.info("job %d was cancelled or taken over", job.job)
        except Exception as error:
            expected = isinstance(error, PenchantError | OSError)
            logger.error("job %d failed: %s", job.job, error, exc_info=not expected)
            self._store.jobs.fail(job, str(error) if expected else f"{type(error).__name__}: {error}")

    def _train(self, job: Job) -> None:
        store = self._store
        with _keeping_lease(store, job) as watcher, Run(0, self._threads, watcher).on_cluster(self._cluster) as run:
            candidate = make_candidate(
                store,
                self._artifacts,
                Recipe.from_document(job.recipe),
                run,
                gate=lambda report: reason_to_reject(report, store.versions.active()),
            )
        version = store.jobs.publish(job, candidate)
        if version is None:
            if candidate.artifact:
                self._artifacts.delete(candidate.artifact)
            raise LeaseLost
        logger.info("job %d stored %s as %s", job.job, version.version, version.state)


@contextmanager
def _keeping_lease(store: Store, job: Job) -> Iterator[Watcher]:
    """Report progress from a thread, which goes on through a long kernel. The watcher raises once the lease is void."""
    latest: tuple[float, str | None] = 0.0, None
    ended, lost = threading.Event(), threading.Event()

    def beat() -> None:
        while not ended.wait(HEARTBEAT_SECONDS):
            with suppress(UnavailableError):
                if not store.jobs.heartbeat(job, *latest):
                    lost.set()

    def watch(stage: str, done: float) -> None:
        nonlocal latest
        latest = done, stage
        if lost.is_set():
            raise LeaseLost

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield watch
    finally:
        ended.set()


@contextmanager
def trainer_name(home: Path) -> Iterator[str]:
    """Hold a name that no living trainer has. A restarted trainer gets its old one, and so its job back at once."""
    for slot in count(1):
        lock = FileLock(home.resolve() / f"trainer-{slot}.lock")
        with suppress(Timeout):
            lock.acquire(blocking=False)
            break
    try:
        yield f"{socket.gethostname()}:{lock.lock_file}"
    finally:
        lock.release()
