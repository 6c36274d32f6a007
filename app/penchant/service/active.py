"""Which version answers: loading the active one, refusing a bad one, and the swap."""

import logging
import time
from collections.abc import Callable
from threading import Condition, Lock
from typing import NamedTuple

from penchant.artifacts import Artifacts
from penchant.domain.errors import ArtifactError, NoModelError, UnavailableError
from penchant.domain.versions import Version
from penchant.service.live import Live, StoreRewoundError
from penchant.store import Store

logger = logging.getLogger(__name__)

RETRY_SECONDS = 10.0  # an artifact that was refused may be put right, or its volume may come back


class Refusal(NamedTuple):
    version: str
    reason: str
    at: float  # on the monotonic clock


class ActiveModel:
    def __init__(self, store: Store, artifacts: Artifacts, warm: Callable[[Live], None]) -> None:
        self.serving: Live | None = None
        self.followers: tuple[Live, ...] = ()  # those that must hear of a write: the one serving, and one coming in
        self.refusal: Refusal | None = None  # of the store's active version
        self._store, self._artifacts, self._warm = store, artifacts, warm
        self._loading, self._settled = Lock(), Condition()

    def live(self) -> Live:
        if live := self.serving:
            return live
        if refusal := self.refusal:
            raise UnavailableError(f"{refusal.version} cannot be served: {refusal.reason}; train a new version")
        raise UnavailableError("the model is loading") if self._loading.locked() else NoModelError()

    def catch_up(self) -> None:
        """Bring what is loaded up to date with the store."""
        for live in self.followers:
            try:
                live.catch_up()
            except StoreRewoundError:
                with self._loading:
                    if self.serving is live:
                        self._settle(None, None)  # `refresh` then checks and loads the active version anew
                raise

    def refresh(self) -> None:
        """Serve the store's active version. If it is refused, keep the one that serves, or find the last good one."""
        if self._is_settled(self._store.status().active_version):
            return
        with self._loading:
            versions = self._store.versions.all()
            active = next((version for version in versions if version.active), None)
            if active is None or self._is_settled(active.version):
                return
            try:
                self._install(self._load(active), None)
            except ArtifactError as error:
                logger.error("refused %s: %s", active.version, error)
                refusal = Refusal(active.version, str(error), time.monotonic())
                self._settle(self.serving, refusal)
                if self.serving is None:
                    self._fall_back(versions, active, refusal)

    def activate(self, name: str) -> Version:
        """Make a version active if it loads. This process serves it on return."""
        with self._loading:
            version = self._store.versions.get(name)
            live = None if version.rejected else self._load(version)  # the store says why it refuses a rejected one
            version = self._store.versions.activate(name)
            if live:
                self._install(live, None)
            return version

    def wait_for(self, name: str, seconds: float) -> None:
        """Wait a little for another thread's `refresh` to serve or refuse this version."""
        with self._settled:
            self._settled.wait_for(lambda: self._is_settled(name), seconds)

    def _is_settled(self, active: str | None) -> bool:
        if refusal := self.refusal:
            return refusal.version == active and time.monotonic() < refusal.at + RETRY_SECONDS
        return active == (live.name if (live := self.serving) else None)

    def _fall_back(self, versions: list[Version], active: Version, refusal: Refusal) -> None:
        others = [version for version in versions if version.state == "inactive"]
        for version in sorted(others, key=lambda version: version.created > active.created):  # older ones first
            try:
                return self._install(self._load(version), refusal)
            except ArtifactError as error:
                logger.error("refused %s: %s", version.version, error)
        return None

    def _load(self, version: Version) -> Live:
        status = self._store.status()
        recommender = self._artifacts.load(version.artifact or "", status.identity, status.position).recommender
        live = Live(self._store, status.identity, version, recommender)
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
