"""The queue of retraining jobs. A trainer holds a job on a lease, so the job outlives a trainer that dies."""

import json
import time

import sqlalchemy as sa
from pydantic import JsonValue

from penchant.domain.errors import NotFoundError
from penchant.domain.jobs import Job, JobState
from penchant.domain.versions import Candidate, Version
from penchant.store.database import WRITE_WAIT_SECONDS, Database, Query, Row
from penchant.store.status import read_status, version_name, version_number
from penchant.store.tables import head, jobs
from penchant.store.versions import add_version, has_newer_active

LEASE_SECONDS = WRITE_WAIT_SECONDS + 30  # a heartbeat may have to wait for an import
MAX_ATTEMPTS = 3

_queued, _running = jobs.c.state == "queued", jobs.c.state == "running"


class Jobs:
    """The `Job` that `claim` returns is the lease: it is void once the job is cancelled or claimed again."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, job: int) -> Job:
        with self._database.reading() as connection:
            return _get(connection, job)

    def recent(self, limit: int = 20) -> list[Job]:
        """Return the last jobs, newest first."""
        return [_job(row) for row in self._database.fetch(jobs.select().order_by(jobs.c.job.desc()).limit(limit))]

    def count_by_state(self) -> dict[JobState, int]:
        rows = self._database.fetch(sa.select(jobs.c.state, sa.func.count()).group_by(jobs.c.state))
        return {row[0]: row[1] for row in rows}

    def enqueue(self, recipe: JsonValue, automatic: bool = False) -> Job:
        """Queue a job, or join an equal one that is still queued. One that an operator asks for lifts the hold.

        An automatic one also joins a job that is running: another trainer has found it due a moment earlier.
        """
        joinable = _queued | _running if automatic else _queued
        with self._database.writing() as connection:
            if not automatic:
                connection.execute(head.update().values(held=False))
            for other in map(_job, connection.execute(jobs.select().where(joinable).order_by(jobs.c.job.desc())).all()):
                if other.recipe == recipe:
                    return _update(connection, other.job, automatic=other.automatic and automatic)
            job = (connection.scalar(sa.select(sa.func.max(jobs.c.job))) or 0) + 1
            fields = {"state": "queued", "attempts": 0, "progress": 0, "created": time.time()}
            connection.execute(jobs.insert().values(job=job, recipe=json.dumps(recipe), automatic=automatic, **fields))
            return _get(connection, job)

    def claim(self, trainer: str, lease_seconds: float = LEASE_SECONDS) -> Job | None:
        """Take the oldest job that is queued or whose lease has run out. Asking when there is none is only a read."""
        if not self._database.fetch(_claimable()):
            return None
        with self._database.writing() as connection:
            now = time.time()
            for job in map(_job, connection.execute(_claimable()).all()):
                if job.attempts < MAX_ATTEMPTS:
                    lease = {"trainer": trainer, "leased_until": now + lease_seconds, "attempts": job.attempts + 1}
                    return _update(connection, job.job, state="running", progress=0, stage=None, started=now, **lease)
                reason = f"its trainer died or lost the store {job.attempts} times; it may be out of memory"
                _finish(connection, job.job, "failed", error=reason)
        return None

    def heartbeat(self, job: Job, progress: float, stage: str | None, lease_seconds: float = LEASE_SECONDS) -> bool:
        """Renew the lease. Return False if it is void, and the trainer should stop."""
        with self._database.writing() as connection:
            if held := _is_leased(connection, job):
                _update(connection, job.job, progress=progress, stage=stage, leased_until=time.time() + lease_seconds)
            return held

    def publish(self, job: Job, candidate: Candidate) -> Version | None:
        """Store the job's version and end the job. Return None, and store nothing, if the lease is void.

        The version becomes active unless it is rejected, a newer snapshot is active, or the job is automatic
        and a rollback has set the hold.
        """
        with self._database.writing() as connection:
            if not _is_leased(connection, job):
                return None
            is_held = job.automatic and read_status(connection).held
            version = add_version(
                connection, candidate, not is_held and not has_newer_active(connection, candidate.position)
            )
            state: JobState = "succeeded" if candidate.rejected is None else "rejected"
            number = version_number(version.version)
            _finish(connection, job.job, state, progress=1, version=number, error=candidate.rejected)
            return version

    def fail(self, job: Job, error: str) -> None:
        """End the job for good, unless the lease is void."""
        with self._database.writing() as connection:
            if _is_leased(connection, job):
                _finish(connection, job.job, "failed", error=error.encode(errors="replace").decode().replace("\0", ""))

    def release(self, trainer: str, *, was_told_to_stop: bool = False) -> None:
        """End the leases of a trainer that has stopped, so that the next need not wait for them to run out.

        Being told to stop says nothing against a job, so that attempt is not counted.
        """
        its_jobs = jobs.update().where(_running, jobs.c.trainer == trainer)
        attempts = jobs.c.attempts - int(was_told_to_stop)
        with self._database.writing() as connection:
            connection.execute(its_jobs.values(state="queued", stage=None, progress=0, attempts=attempts))

    def cancel(self, job: int) -> Job:
        """Cancel a job that is queued or running. One that has ended is returned as it is."""
        with self._database.writing() as connection:
            found = _get(connection, job)
            return _finish(connection, job, "cancelled") if found.state in ("queued", "running") else found


def _claimable() -> Query:
    return jobs.select().where(_queued | (_running & (jobs.c.leased_until < time.time()))).order_by(jobs.c.job)


def _is_leased(connection: sa.Connection, job: Job) -> bool:
    current = _get(connection, job.job)
    return current.state == "running" and (current.attempts, current.started) == (job.attempts, job.started)


def _finish(connection: sa.Connection, job: int, state: JobState, **fields: object) -> Job:
    return _update(connection, job, state=state, stage=None, finished=time.time(), **fields)


def _update(connection: sa.Connection, job: int, **fields: object) -> Job:
    return _job(connection.execute(jobs.update().where(jobs.c.job == job).values(fields).returning(jobs)).one())


def _get(connection: sa.Connection, job: int) -> Job:
    row = connection.execute(jobs.select().where(jobs.c.job == job)).one_or_none() if 0 < job < 2**31 else None
    if row is None:
        raise NotFoundError(f"there is no job {job}")
    return _job(row)


def _job(row: Row) -> Job:
    version = None if row.version is None else version_name(row.version)
    return Job.model_validate({**row._asdict(), "recipe": json.loads(row.recipe), "version": version})
