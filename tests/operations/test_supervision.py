"""`penchant serve` and the processes that it starts."""

import os
import signal

import pytest

from tests.operations.helpers import ENDLESS, children_of, state_of
from tests.processes import eventually, serving

pytestmark = pytest.mark.slow

STOPS = {
    "SIGTERM": lambda pid: os.kill(pid, signal.SIGTERM),
    "Ctrl-C": lambda pid: os.killpg(pid, signal.SIGINT),
    "SIGKILL": lambda pid: os.kill(pid, signal.SIGKILL),
}


def test_a_trainer_that_dies_is_replaced_and_runs_below_serving(trained):
    with serving() as server:
        [first] = eventually(lambda: children_of(server.process.pid))
        os.kill(first, signal.SIGKILL)

        assert server.finished_job(server.post("/v1/admin/retrain")["job"])["version"] == "v2"
        [second] = children_of(server.process.pid)
        assert second != first
        assert os.getpriority(os.PRIO_PROCESS, second) == 19


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("stop", STOPS)
def test_however_it_is_stopped_no_process_stays_and_the_job_is_handed_back(trained, store, stop, workers):
    job = store.jobs.enqueue(ENDLESS).job
    with serving("--workers", workers) as server:
        eventually(lambda: server.logged(f"job {job} started"))
        eventually(lambda: len(server.logged("Application startup complete")) == workers)
        children = children_of(server.process.pid)
        assert len(children) >= workers

        STOPS[stop](server.process.pid)

        assert server.process.wait(120) == (-signal.SIGKILL if stop == "SIGKILL" else 0)
        eventually(lambda: not any(map(state_of, children)))
        if (stop, workers) != ("SIGKILL", 1):  # a lone worker is the very process that was killed
            assert len(server.logged("Application shutdown complete")) == workers
        assert len(server.logged("")) == len(server.output().splitlines()) - 1  # the first says where it listens
    assert (store.jobs.get(job).state, store.jobs.get(job).attempts) == ("queued", 0)
