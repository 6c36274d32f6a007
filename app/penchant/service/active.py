"""Which version answers: loading the active one, refusing a bad one, and the swap."""

import logging
import time
from collections.abc import Callable
from threading import Condition, Lock
from typing import NamedTuple

from penchant.artifacts import Artifacts
from penchant.domain.errors import ArtifactError, BucketError, NoModelError, UnavailableError
from penchant.domain.versions import Version
from penchant.service.live import Live, StoreRewoundError
from penchant.store import Store

logger = logging.getLogger(__name__)

RETRY_SECONDS = 10.0  # an artifact that was refused may be put right, or its volume or bucket may come back
TRIM_SECONDS = 60.0


class Refusal(NamedTuple):
    version: str
    reason: str
    at: float  # on the monotonic clock
    is_outage: bool  # of the bucket, so that the artifact itself may be sound
    patience: float  # how many times RETRY_SECONDS to wait

    @classmethod
    def of(cls, version: Version, error: ArtifactError, started: float) -> "Refusal":
        now, is_outage = time.monotonic(), isinstance(error, BucketError)
        # A large artifact that is damaged in its bucket must not be downloaded without a pause.
        return cls(version.version, str(error), now, is_outage, 1 if is_outage else max(1, now - started))


class ActiveModel:
    def __init__(self, store: Store, artifacts: Artifacts, warm: Callable[[Live], None]) -> None:
        self.serving: Live | None = None
        self.followers: tuple[Live, ...] = ()  # those that must hear of a write: the one serving, and one coming in
        self.refusal: Refusal | None = None  # of the store's active version
        self._store, self._artifacts, self._warm = store, artifacts, warm
        self._refreshing, self._settled = Lock(), Condition()
        self._swapping = Lock()  # never held while loading, so that a slow download does not hold up a rollback
        self._next_trim = 0.0

    def live(self) -> Live:
        if live := self.serving:
            return live
        if refusal := self.refusal:
            advice = "" if refusal.is_outage else "; train a new version"
            raise UnavailableError(f"{refusal.version} cannot be served: {refusal.reason}{advice}")
        raise UnavailableError("the model is loading") if self._refreshing.locked() else NoModelError()

    def catch_up(self) -> None:
        """Bring what is loaded up to date with the store."""
        for live in self.followers:
            try:
                live.catch_up()
            except StoreRewoundError:
                with self._swapping:
                    if self.serving is live:
                        self._settle(None, None)  # `refresh` then checks and loads the active version anew
                raise

    def refresh(self) -> None:
        """Serve the store's active version. If it is refused, keep the one that serves, or find the last good one."""
        self._trim_cache()
        if self._is_settled(self._store.status().active_version):
            return
        with self._refreshing:
            before, versions, started = self.serving, self._store.versions.all(), time.monotonic()
            active = next((version for version in versions if version.active), None)
            if active is None or self._is_settled(active.version):
                return
            live: Live | None
            try:
                live, refusal = self._load(active), None
            except ArtifactError as error:
                logger.error("refused %s: %s", active.version, error)
                refusal = Refusal.of(active, error, started)
                live = None if before else self._last_good(versions, active, download=not refusal.is_outage)
            with self._swapping:
                if self.serving is not before:
                    return  # an activation came in between
                if live:
                    self._install(live, refusal)
                else:
                    self._settle(self.serving, refusal)

    def activate(self, name: str) -> Version:
        """Make a version active if it loads. This process serves it on return."""
        self._trim_cache()
        version = self._store.versions.get(name)
        live = self._load(version) if version.artifact and not version.rejected else None
        with self._swapping:
            version = self._store.versions.activate(name)  # which says why it refuses one that was not loaded
            if live:
                self._install(live, None)
        return version

    def wait_for(self, name: str, seconds: float) -> None:
        """Wait a little for another thread's `refresh` to serve or refuse this version."""
        with self._settled:
            self._settled.wait_for(lambda: self._is_settled(name), seconds)

    def _is_settled(self, active: str | None) -> bool:
        if refusal := self.refusal:
            return refusal.version == active and time.monotonic() < refusal.at + refusal.patience * RETRY_SECONDS
        return active == (live.name if (live := self.serving) else None)

    def _trim_cache(self) -> None:
        """Let pruned versions, and the forgotten users in them, leave this machine too."""
        if time.monotonic() >= self._next_trim:
            self._artifacts.trim_cache(self._store.versions.artifacts())
            self._next_trim = time.monotonic() + TRIM_SECONDS

    def _last_good(self, versions: list[Version], active: Version, *, download: bool) -> Live | None:
        others = [version for version in versions if version.state == "inactive" and version.artifact]
        for version in sorted(others, key=lambda version: version.created > active.created):  # older ones first
            try:
                return self._load(version, download=download)
            except ArtifactError as error:
                logger.error("refused %s: %s", version.version, error)
        return None

    def _load(self, version: Version, *, download: bool = True) -> Live:
        status = self._store.status()
        artifact = self._artifacts.load(version.artifact or "", status.identity, status.position, download=download)
        live = Live(self._store, status.identity, version, artifact.recommender)
        try:
            self._warm(live)
        except Exception as error:
            raise ArtifactError(f"artifact {version.artifact} fails to answer: {error!r}") from error
        live.catch_up()
        return live

    def _install(self, live: Live, refusal: Refusal | None) -> None:
        self.followers += (live,)  # so a write that the last catching up misses is told to the newcomer
        try:
            live.catch_up()
        except UnavailableError:
            self._settle(self.serving, self.refusal)
            raise
        self._settle(live, refusal)
        logger.info("serving %s", live.name)

    def _settle(self, live: Live | None, refusal: Refusal | None) -> None:
        with self._settled:
            self.serving, self.followers, self.refusal = live, (live,) if live else (), refusal
            self._settled.notify_all()
