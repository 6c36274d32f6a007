"""`penchant trainer`, which sends itself SIGSTOP when a job first reaches the point that its argument names."""

import signal
import sys

from penchant.artifacts import manifest
from penchant.store import jobs
from penchant_cli.main import main
from penchant_trainer import worker
from penchant_trainer.run import Run

# The call before which it stops; any other point is the start of a stage's name.
CALLS = {
    "the gate": (worker, "reason_to_reject"),
    "half an artifact": (manifest, "_checksum"),
    "a whole artifact": (jobs.Jobs, "publish"),
    "the open transaction": (jobs, "_finish"),
}


def freeze_before(owner, name, is_reached=lambda *_: True):
    original = getattr(owner, name)

    def freezing(*arguments, **keywords):
        if is_reached(*arguments):
            setattr(owner, name, original)
            signal.raise_signal(signal.SIGSTOP)
        return original(*arguments, **keywords)

    setattr(owner, name, freezing)


if __name__ == "__main__":
    point, sys.argv[1] = sys.argv[1], "trainer"
    worker.HEARTBEAT_SECONDS = 3_600  # frozen in the middle of one, it would keep every writer out
    if point in CALLS:
        freeze_before(*CALLS[point])
    else:
        freeze_before(Run, "advance", lambda run, _: run.stage.startswith(point))
    main()
