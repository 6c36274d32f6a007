"""The service's parts, wired together."""

import logging
import sys
from collections.abc import Callable, Iterator
from threading import Event, Thread
from typing import Self

from penchant.artifacts import open_artifacts
from penchant.domain.arrays import Doubles
from penchant.domain.errors import UnavailableError
from penchant.domain.events import Table
from penchant.service import lists, predictions
from penchant.service.active import ActiveModel
from penchant.service.answers import Recommendations
from penchant.service.operations import Operations
from penchant.service.warming import warm
from penchant.service.writes import Writer
from penchant.settings import Settings
from penchant.store import Store

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.2
STOP_SECONDS = 5.0


class Service:
    """It answers as of its opening and its own writes. After `follow`, it also keeps up with other processes."""

    def __init__(self, settings: Settings, *, warmed: bool = False) -> None:
        self.store = Store.open(settings)
        artifacts = open_artifacts(settings)
        self.model = ActiveModel(self.store, artifacts, warm if warmed else lambda live: None)
        self.writer = Writer(self.store, self.model)
        self.operations = Operations(self.store, self.model)
        self._stopping, self._threads = Event(), list[Thread]()
        self.model.refresh()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        for thread in self._threads:
            thread.join(STOP_SECONDS)
        self.writer.close()
        self.store.close()

    def follow(self) -> None:
        """Poll the store. Loading has a thread of its own, so that changes keep showing while it lasts."""
        for task in (self.model.catch_up, self.model.refresh):
            self._threads.append(Thread(target=self._repeat, args=(task,), name=task.__name__, daemon=True))
            self._threads[-1].start()

    def predict(self, pairs: Table) -> Doubles:
        """Return the rating of each pair."""
        return predictions.predict_table(self.model.live(), pairs)

    def recommend_to_everyone(self, n: int) -> Iterator[Recommendations]:
        """Return the list of every stored user, in the order of their ids."""
        live = self.model.live()
        return (lists.recommend(live, live.person(user), user, n) for user in self.store.users.search("", sys.maxsize))

    def _repeat(self, task: Callable[[], None]) -> None:
        failing = False
        while not self._stopping.wait(POLL_SECONDS):
            try:
                task()
            except Exception as error:
                if not failing:  # once for each outage
                    is_expected = isinstance(error, UnavailableError)
                    logger.error("cannot follow the store: %s", error, exc_info=not is_expected)
                failing = True
            else:
                if failing:
                    logger.info("following the store again")
                failing = False
