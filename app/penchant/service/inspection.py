"""What the store holds, for someone who is looking it over. Every call blocks on the store."""

from collections.abc import Callable
from datetime import UTC, datetime
from heapq import nsmallest
from math import inf, sqrt
from typing import Literal

from pydantic import BaseModel, Field

from penchant.domain.records import AttributeValue, Event
from penchant.store import Store

Order = Literal["highest", "lowest", "latest"]


class Bar(BaseModel):
    rating: float
    count: int


class LiveHour(BaseModel):
    version: str
    hour: datetime = Field(description="Its start")
    ratings: int = Field(description="How many arrived in that hour while the version served")
    rmse: float = Field(description="Of what the version had predicted for them")


class Overview(BaseModel):
    ratings: int
    interactions: int
    users: int
    items: int
    changes_since_training: int | None = Field(description="Null while no version is active")
    spread: list[Bar] = Field(description="Over 21 distinct ratings are rounded to 21 steps of the scale")
    spread_is_exact: bool = Field(description="That of a large store is estimated from a sample of its users")
    live_accuracy: list[LiveHour] = Field(description="Oldest first")


class TitledRating(BaseModel):
    item: str
    title: str | None
    rating: float
    time: float | None = Field(description="Unix seconds")


class UserSummary(BaseModel):
    user: str
    attributes: dict[str, AttributeValue]
    rating_count: int
    interaction_count: int
    ratings: list[TitledRating]


def overview(store: Store) -> Overview:
    held, active = store.overview(), store.versions.active()
    return Overview(
        ratings=held.ratings,
        interactions=held.interactions,
        users=held.users,
        items=held.items,
        changes_since_training=store.position() - active.position if active else None,
        spread=[Bar(rating=rating, count=count) for rating, count in held.spread],
        spread_is_exact=held.spread_is_exact,
        live_accuracy=[
            LiveHour(version=version, hour=datetime.fromtimestamp(hour, UTC), ratings=count, rmse=sqrt(error / count))
            for version, hour, count, error in store.live_errors()
        ],
    )


def summarise_user(store: Store, user: str, order: Order, n: int) -> UserSummary:
    history = store.users.history(user)
    first = nsmallest(n, history.ratings, _ORDERS[order])
    titles = {item: found.title for item, found in store.items.get_all([event.item for event in first]).items()}
    return UserSummary(
        user=user,
        attributes=dict(history.attributes),
        rating_count=len(history.ratings),
        interaction_count=len(history.interactions),
        ratings=[
            TitledRating(item=each.item, title=titles[each.item], rating=each.value, time=each.time) for each in first
        ],
    )


def _age(event: Event) -> float:
    return inf if event.time is None else -event.time


_ORDERS: dict[Order, Callable[[Event], tuple[float, float]]] = {
    "highest": lambda event: (-event.value, _age(event)),
    "lowest": lambda event: (event.value, _age(event)),
    "latest": lambda event: (_age(event), -event.value),
}
