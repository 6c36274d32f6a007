"""The processes that `penchant serve` runs, and how they end together."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fastapi import FastAPI

SUPERVISOR = "PENCHANT_SUPERVISOR_PID"  # set for its children by `serve`
WATCH_SECONDS, RESTART_SECONDS, STOP_SECONDS = 0.2, 1.0, 5.0

logger = logging.getLogger("penchant.serve")


def exit_on_sigterm() -> None:
    """Unwind on SIGTERM as on Ctrl-C, so that `finally` blocks run."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))


def end_with_supervisor() -> None:
    """Make a child of `serve` stop when `serve` does, even if that is killed outright."""
    supervisor = int(os.environ.get(SUPERVISOR, os.getpid()))

    def watch() -> None:
        while os.getppid() == supervisor:
            time.sleep(WATCH_SECONDS)
        os.kill(os.getpid(), signal.SIGTERM)

    if supervisor != os.getpid():
        threading.Thread(target=watch, daemon=True).start()


def api_worker() -> "FastAPI":
    """Make the app in one of uvicorn's workers."""
    from penchant.api.app import create_app

    end_with_supervisor()
    return create_app()


@contextmanager
def trainer_beside() -> Iterator[None]:
    """Keep a trainer process running for as long as the block."""
    stopping = threading.Event()

    def supervise() -> None:
        while not stopping.is_set():
            # -P: a file in the working folder must not be imported in place of a library.
            with subprocess.Popen([sys.executable, "-P", "-m", "penchant_cli", "trainer"]) as trainer:
                while trainer.poll() is None and not stopping.wait(WATCH_SECONDS):
                    pass
                trainer.terminate()
                with suppress(subprocess.TimeoutExpired):
                    trainer.wait(STOP_SECONDS)
                trainer.kill()
            if not stopping.wait(RESTART_SECONDS):
                logger.warning("the trainer stopped with status %d; starting another", trainer.returncode)

    thread = threading.Thread(target=supervise)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()
