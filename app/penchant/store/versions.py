"""Trained versions, and which of them is active."""

import json
import time
from math import sqrt

import sqlalchemy as sa
from pydantic import JsonValue

from penchant.domain.errors import InputError, NotFoundError
from penchant.domain.report import Report
from penchant.domain.versions import Candidate, Version
from penchant.store.database import Database, Row
from penchant.store.status import version_name, version_number
from penchant.store.tables import accuracy, forgotten, head, versions

KEPT = 5
# A forgotten user must be gone from inactive artifacts within 30 days. The margin is for a training that was under
# way, and for the wait until the next pruning.
KEPT_SECONDS = 30 * 86_400 - 12 * 3_600

_is_active = versions.c.number == sa.select(head.c.active_version).scalar_subquery()
_live_sums = [
    sa.select(sa.func.sum(column)).where(accuracy.c.version == versions.c.number).label(f"live_{column.name}")
    for column in (accuracy.c.ratings, accuracy.c.squared_error)
]
_VERSIONS = sa.select(versions, _is_active.label("active"), *_live_sums).order_by(versions.c.number.desc())


class Versions:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[Version]:
        """Return the versions, newest first."""
        return [_version(row) for row in self._database.fetch(_VERSIONS)]

    def get(self, name: str) -> Version:
        with self._database.reading() as connection:
            return _get(connection, name)

    def active(self) -> Version | None:
        rows = self._database.fetch(_VERSIONS.where(_is_active))
        return _version(rows[0]) if rows else None

    def artifacts(self) -> set[str]:
        """Return the names of the artifacts that must be kept."""
        return {row.artifact for row in self._database.fetch(sa.select(versions.c.artifact)) if row.artifact}

    def recipe_to_retrain(self) -> JsonValue:
        """Return the active version's recipe, or the default one while none is active."""
        active = self.active()
        return active.recipe_document if active else {"name": "default"}

    def publish(self, candidate: Candidate) -> Version:
        """Store what an operator trained with no job. Unless rejected, it becomes active and lifts the hold."""
        with self._database.writing() as connection:
            if candidate.rejected is None:
                connection.execute(head.update().values(held=False))
            return add_version(connection, candidate, activate=True)

    def activate(self, name: str) -> Version:
        """Make a version active. Passing over a newer one is a rollback, which sets the hold."""
        with self._database.writing() as connection:
            version = _get(connection, name)
            if version.rejected is not None:
                raise InputError(f"{name} was rejected and cannot be activated: {version.rejected}")
            if version.artifact is None:
                raise InputError(f"{name} cannot be activated: its artifact was not in the backup that was restored")
            number = version_number(name)
            passes_newer = sa.exists().where(versions.c.number > number, versions.c.rejected.is_(None))
            connection.execute(head.update().values(active_version=number, held=head.c.held | passes_newer))
            return _get(connection, name)

    def lift_hold(self) -> None:
        with self._database.writing() as connection:
            connection.execute(head.update().values(held=False))

    def prune(self) -> list[str]:
        """Drop all but the active version and the last five of the past 30 days. Return the artifacts to delete.

        Rejected versions are counted apart, so that a run of them leaves something to roll back to.
        """
        cutoff = time.time() - KEPT_SECONDS
        with self._database.writing() as connection:
            rows = connection.execute(_VERSIONS).all()
            accepted, rejected = [row for row in rows if not row.rejected], [row for row in rows if row.rejected]
            kept = {row.number for row in accepted[:KEPT] + rejected[:KEPT] if row.created > cutoff}
            dropped = [row for row in rows if not row.active and row.number not in kept]
            connection.execute(versions.delete().where(versions.c.number.in_([row.number for row in dropped])))
            is_listed = accuracy.c.version.in_(sa.select(versions.c.number))
            connection.execute(accuracy.delete().where(accuracy.c.hour < cutoff, ~is_listed))
            # The mark of a forgotten user is needed only while some model may hold them.
            may_be_held = sa.exists().where(versions.c.position < forgotten.c.position)
            connection.execute(forgotten.delete().where(forgotten.c.time < cutoff, ~may_be_held))
        return [row.artifact for row in dropped if row.artifact]


def add_version(connection: sa.Connection, candidate: Candidate, activate: bool) -> Version:
    counted = head.update().values(last_version=head.c.last_version + 1).returning(head.c.last_version)
    number = connection.execute(counted).scalar_one()
    connection.execute(
        versions.insert().values(
            number=number,
            artifact=candidate.artifact,
            position=candidate.position,
            recipe=json.dumps(candidate.recipe),
            report=candidate.report.model_dump_json(),
            rejected=candidate.rejected,
            created=time.time(),
        )
    )
    if activate and candidate.rejected is None:
        connection.execute(head.update().values(active_version=number))
    return _get(connection, version_name(number))


def active_artifact(connection: sa.Connection) -> str | None:
    name: str | None = connection.scalar(sa.select(versions.c.artifact).where(_is_active))
    return name


def has_newer_active(connection: sa.Connection, position: int) -> bool:
    return connection.execute(sa.select(sa.exists().where(_is_active, versions.c.position > position))).scalar_one()


def _get(connection: sa.Connection, name: str) -> Version:
    row = connection.execute(_VERSIONS.where(versions.c.number == version_number(name))).one_or_none()
    if row is None:
        raise NotFoundError(f"there is no version {name!r}")
    return _version(row)


def _version(row: Row) -> Version:
    return Version(
        **dict(Report.model_validate_json(row.report)),
        version=version_name(row.number),
        active=bool(row.active),
        state="active" if row.active else "inactive" if row.rejected is None else "rejected",
        rejected=row.rejected,
        created=row.created,
        position=row.position,
        artifact=row.artifact,
        recipe_document=json.loads(row.recipe),
        live_ratings=row.live_ratings or 0,
        live_rmse=sqrt(row.live_squared_error / int(row.live_ratings)) if row.live_ratings else None,
    )
