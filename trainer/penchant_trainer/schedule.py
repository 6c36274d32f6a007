"""When to retrain without being asked."""

import time
from dataclasses import dataclass, field

from penchant.store import Store

RETRY_SECONDS = 900  # after a job that failed or was cancelled, whose changes are still waiting


@dataclass(frozen=True)
class Schedule:
    """Retrain once something has changed and either limit is reached. A limit of 0 is off."""

    every_seconds: float
    after_changes: int
    started: float = field(default_factory=time.time)  # stands in for the last training until there has been one

    def is_due(self, store: Store, now: float) -> bool:
        jobs = store.jobs.recent()
        if any(job.state in ("queued", "running") for job in jobs):
            return False
        if jobs and jobs[0].version is None and jobs[0].finished and now < jobs[0].finished.timestamp() + RETRY_SECONDS:
            return False
        # A version that was rejected or held back counts too, or the same data would be tried again at once.
        versions = store.versions.all()
        changes = store.position() - max((version.position for version in versions), default=0)
        age = now - (versions[0].created.timestamp() if versions else self.started)
        return changes > 0 and (0 < self.after_changes <= changes or 0 < self.every_seconds <= age)
