"""Writes. Those that arrive together share one commit, and each succeeds or fails on its own."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import Context
from itertools import accumulate, pairwise
from typing import NamedTuple, Self

from penchant.domain.errors import InputError, UnavailableError
from penchant.domain.records import Description, Event
from penchant.service.active import ActiveModel
from penchant.service.checks import check_on_scale
from penchant.service.predictions import squared_errors
from penchant.store import Store
from penchant.store.transaction import Transaction

GROUP_ROWS = 20_000  # a commit stops taking in more writes at this size, to keep other processes' waits short
QUIET_TURNS = 3  # of the event loop: as many as it takes to send an answer, read the next request and submit its write
GATHER_SECONDS = 0.005


class Write(NamedTuple):
    apply: Callable[[Transaction], object]
    rows: int = 1
    users: Collection[str] = ()  # whom it changes
    ratings: Sequence[Event] = ()
    describes_items: bool = False

    @classmethod
    def rate(cls, ratings: Sequence[Event]) -> Self:
        def apply(to: Transaction) -> None:
            check_on_scale((each.value for each in ratings), to.scale, "[{}].rating" if len(ratings) > 1 else "rating")
            to.rate(ratings)

        return cls(apply, len(ratings), [rating.user for rating in ratings], ratings)

    @classmethod
    def interact(cls, events: Sequence[Event]) -> Self:
        return cls(lambda to: to.interact(events), len(events), [event.user for event in events])

    @classmethod
    def describe_items(cls, items: Sequence[Description]) -> Self:
        return cls(lambda to: to.describe_items(items), len(items), describes_items=True)

    @classmethod
    def describe_users(cls, users: Sequence[Description]) -> Self:
        return cls(lambda to: to.describe_users(users), len(users), [user.id for user in users])

    @classmethod
    def delete_rating(cls, user: str, item: str) -> Self:
        return cls(lambda to: to.delete_rating(user, item), users=[user])

    @classmethod
    def forget(cls, user: str) -> Self:
        return cls(lambda to: to.forget(user), users=[user])


class Writer:
    def __init__(self, store: Store, model: ActiveModel) -> None:
        self._store, self._model = store, model
        self._waiting: deque[tuple[Write, asyncio.Future[Exception | None]]] = deque()
        self._draining: asyncio.Task[None] | None = None
        self._thread = ThreadPoolExecutor(1, "penchant-writer")  # its own, as it may wait long for an import

    async def submit(self, write: Write) -> None:
        """Return once the write is durable, and this process's reads show it."""
        outcome = asyncio.get_running_loop().create_future()
        self._waiting.append((write, outcome))
        if self._draining is None or self._draining.done():
            self._draining = asyncio.create_task(self._drain(), context=Context())
        if error := await outcome:
            raise error

    def commit(self, writes: Sequence[Write]) -> list[Exception | None]:
        """Apply the writes in order, in one transaction. Return why each was refused, or None."""
        live, ratings = self._model.serving, [rating for write in writes for rating in write.ratings]
        errors = squared_errors(live, ratings) if live and ratings else []
        spans = pairwise(accumulate((len(write.ratings) for write in writes), initial=0))
        refusals, users, scored = list[Exception | None](), set[str](), list[float]()
        with self._store.transaction() as transaction:
            before = transaction.position
            for write, (start, end) in zip(writes, spans, strict=True):
                try:
                    write.apply(transaction)
                except InputError as refusal:
                    refusals.append(refusal)
                else:
                    refusals.append(None)
                    users.update(write.users)
                    scored += errors[start:end]
            if live and scored:
                transaction.record_errors(live.name, len(scored), sum(scored))

        for follower in self._model.followers:
            follower.note_changed(users, before, transaction.position)
        if any(write.describes_items for write in writes):
            with suppress(UnavailableError):  # the write stands, and the next poll will show it
                self._model.catch_up()
        return refusals

    def close(self) -> None:
        self._thread.shutdown()

    async def _gather(self) -> None:
        """Yield for as long as more writes keep coming, since a commit costs as much as several requests."""
        quiet, deadline = 0, time.monotonic() + GATHER_SECONDS
        while quiet < QUIET_TURNS and time.monotonic() < deadline:
            count = len(self._waiting)
            await asyncio.sleep(0)
            quiet = quiet + 1 if len(self._waiting) == count else 0

    async def _drain(self) -> None:
        while self._waiting:
            await self._gather()
            group, rows = [], 0
            while self._waiting and rows < GROUP_ROWS:
                group.append(self._waiting.popleft())
                rows += group[-1][0].rows
            try:
                outcomes = await asyncio.wrap_future(self._thread.submit(self.commit, [write for write, _ in group]))
            except Exception as error:
                if isinstance(error, UnavailableError):  # those behind it have already waited, and would fare alike
                    group += self._waiting
                    self._waiting.clear()
                outcomes = [error] * len(group)
            for (_, future), outcome in zip(group, outcomes, strict=True):
                if not future.cancelled():
                    future.set_result(outcome)
