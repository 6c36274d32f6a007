"""The processes that `penchant serve` runs, and how they end together."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fastapi import FastAPI

SUPERVISOR = "PENCHANT_SUPERVISOR_PID"  # set for its children by `serve`
WATCH_SECONDS = 0.2
GRACE_SECONDS = 10  # for requests under way when the server is told to stop
STOP_SECONDS = 5  # for a process to end once it has nothing to finish
RESTART_SECONDS, LONGEST_RESTART_SECONDS = 1, 30

logger = logging.getLogger("penchant.serve")


def exit_on_sigterm() -> None:
    """Unwind on SIGTERM as on Ctrl-C, so that `finally` blocks run."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))


def exit_at_once_when_told() -> ExitStack:
    """On SIGTERM or Ctrl-C, close the stack that this returns and exit. Call it before any thread starts.

    An exception would have to wait for a long kernel, and numba may swallow one or turn it into another.
    """
    stops, stack = {signal.SIGTERM, signal.SIGINT}, ExitStack()
    signal.pthread_sigmask(signal.SIG_BLOCK, stops)

    def wait() -> None:
        signal.sigwait(stops)
        try:
            stack.close()
        finally:
            os._exit(0)

    threading.Thread(target=wait, daemon=True).start()
    return stack


def end_with_supervisor() -> None:
    """Make a child of `serve` stop when `serve` does, even if that is killed outright."""
    supervisor = int(os.environ.get(SUPERVISOR, os.getpid()))

    def watch() -> None:
        while os.getppid() == supervisor:
            time.sleep(WATCH_SECONDS)
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(GRACE_SECONDS + STOP_SECONDS)
        os.kill(os.getpid(), signal.SIGKILL)

    if supervisor != os.getpid():
        threading.Thread(target=watch, daemon=True).start()


def api_worker() -> "FastAPI":
    """Make the app in one of uvicorn's workers."""
    end_with_supervisor()

    from penchant.api.app import create_app

    _wait_for_store()
    return create_app()


def _wait_for_store() -> None:
    """uvicorn stops all workers when one fails to start, and the others may be answering from memory."""
    from penchant.domain.errors import UnavailableError
    from penchant.settings import Settings
    from penchant.store import Store

    while True:
        try:
            return Store.open(Settings.from_environment()).close()
        except UnavailableError as error:
            logger.warning("waiting for the store: %s", error)
            time.sleep(RESTART_SECONDS)


@contextmanager
def trainer_beside() -> Iterator[None]:
    """Keep a trainer process running for as long as the block."""
    stopping = threading.Event()

    def supervise() -> None:
        pause = 0
        while not stopping.wait(pause):
            started, status = time.monotonic(), _run_trainer(stopping)
            # One that cannot start must not take a core by trying.
            has_lasted = time.monotonic() - started > LONGEST_RESTART_SECONDS
            pause = RESTART_SECONDS if has_lasted else min(2 * pause or RESTART_SECONDS, LONGEST_RESTART_SECONDS)
            if not stopping.is_set():
                logger.warning("the trainer stopped with status %d; starting another in %d s", status, pause)

    thread = threading.Thread(target=supervise)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()


def _run_trainer(stopping: threading.Event) -> int:
    """Run a trainer until it ends or must stop, and return its status."""
    # -P: a file in the working folder must not be imported in place of a library.
    command = [sys.executable, "-P", "-m", "penchant_cli", "trainer"]
    # In a group of its own, Ctrl-C does not reach it, and so is not taken for a crash.
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, process_group=0) as trainer:
        while trainer.poll() is None and not stopping.wait(WATCH_SECONDS):
            pass
        trainer.terminate()
        with suppress(subprocess.TimeoutExpired):
            trainer.wait(STOP_SECONDS)
        trainer.kill()
    return trainer.returncode
