"""A real Dask scheduler and worker processes on loopback."""

import os
import sys
from contextlib import ExitStack
from pathlib import Path

from distributed import Client

from penchant_trainer.blocks import Block
from tests.processes import Running, eventually, free_port

DASK = str(Path(sys.executable).with_name("dask"))
ON_LOOPBACK = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"


class DaskCluster(ExitStack):
    """Each worker has one thread, and stays dead if it is killed."""

    def __init__(self, workers, **variables):
        super().__init__()
        port, self.workers = free_port(), []
        self.address = f"tcp://127.0.0.1:{port}"
        # Workers import the tests' own functions.
        paths = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(Path(__file__).parents[1])]))
        self._variables = os.environ | {"PYTHONPATH": paths, "OPENBLAS_NUM_THREADS": "1"} | variables
        self.scheduler = self._start("scheduler", "--port", port)
        self.client = self.enter_context(Client(self.address, timeout=60, set_as_default=False))
        self.add_workers(workers)

    def add_workers(self, count, **variables):
        wanted = len(self.client.nthreads()) + count
        for _ in range(count):
            self.workers.append(self._start("worker", self.address, "--nthreads", 1, "--no-nanny", **variables))
        eventually(lambda: len(self.client.nthreads()) == wanted)

    def entries_held(self):
        """Return how many entries of sparse rows each worker holds now."""
        return list(self.client.run(_entries_held).values())

    def tasks_done(self):
        return list(self.client.run(lambda dask_worker: dask_worker.state.executed_count).values())

    def is_idle(self):
        return not any(
            self.client.run(lambda dask_worker: dask_worker.active_threads or len(dask_worker.data)).values()
        )

    def _start(self, *arguments, **variables):
        return self.enter_context(Running(*arguments, *ON_LOOPBACK, program=DASK, env=self._variables | variables))


def _entries_held(dask_worker):
    contents = [parcel.open() for parcel in list(dask_worker.data.values())]
    pieces = [content for content in contents if isinstance(content, list)]
    return sum(len(block.entries.columns) for piece in pieces for block in piece if isinstance(block, Block))
