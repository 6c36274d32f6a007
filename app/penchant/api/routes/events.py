"""Ratings and interactions."""

import time
from typing import Annotated

from fastapi import Body, Query
from fastapi.concurrency import run_in_threadpool
from pydantic import Field
from typing_extensions import TypedDict

from penchant.api.fields import MAX_BATCH, Closed, Id, OneOrMany, PastTime, Stored, as_list
from penchant.api.routing import ServiceDep, documented, new_router
from penchant.domain.records import Event
from penchant.domain.scale import MAX_MAGNITUDE
from penchant.service.writes import Write

router = new_router("Ratings and interactions")

RATINGS = [
    {"user": "42", "item": "7", "rating": 5},
    [{"user": 42, "item": 8, "rating": 3, "time": "2025-03-01T20:15Z"}],
]


class RatedPair(Closed):
    user: Id = Field(examples=["42"])
    item: Id = Field(examples=["7"])


class Rating(RatedPair):
    rating: float = Field(description="A number on the store's scale")
    time: PastTime | None = Field(None, description="By default, now")


class Interaction(RatedPair):
    weight: float = Field(1, ge=0, le=MAX_MAGNITUDE, description="How much it counts")
    time: PastTime | None = Field(None, description="By default, now")


class RatingsQuery(Closed):
    user: Id = Field(examples=["42"])
    limit: int = Field(1_000, ge=1, le=MAX_BATCH, description="The size of a page")
    after: Id | None = Field(None, description="The `next` of the page before")


class StoredRating(TypedDict):
    item: str
    rating: float
    time: Annotated[float | None, Field(description="Unix seconds; null for one imported with no time")]


class RatingsPage(TypedDict):
    ratings: list[StoredRating]
    next: Annotated[str | None, Field(description="Pass it as `after` for the next page; null on the last")]


@router.post("/ratings", summary="Store ratings", responses=documented({"stored": 1}))
async def rate(service: ServiceDep, body: Annotated[OneOrMany[Rating], Body(examples=RATINGS)]) -> Stored:
    """One rating or a list, all or nothing, durable once answered. Each replaces its pair's, unless that is later."""
    now = time.time()
    ratings = [Event(row.user, row.item, row.rating, now if row.time is None else row.time) for row in as_list(body)]
    await service.writer.submit(Write.rate(ratings))
    return {"stored": len(ratings)}


@router.get(
    "/ratings",
    summary="List a user's ratings",
    responses=documented({"ratings": [{"item": "7", "rating": 5.0, "time": 1740860100.0}], "next": None}),
)
async def list_ratings(service: ServiceDep, query: Annotated[RatingsQuery, Query()]) -> RatingsPage:
    """One page, in the order of the items' ids."""
    events = await run_in_threadpool(service.store.users.ratings_page, query.user, query.limit + 1, query.after)
    page = events[: query.limit]
    return {
        "ratings": [{"item": event.item, "rating": event.value, "time": event.time} for event in page],
        "next": page[-1].item if len(events) > len(page) else None,
    }


@router.delete("/ratings", summary="Delete a rating", status_code=204)
async def delete_rating(service: ServiceDep, query: Annotated[RatedPair, Query()]) -> None:
    """The answer is the same if there was none."""
    await service.writer.submit(Write.delete_rating(query.user, query.item))


@router.post("/interactions", summary="Store interactions", responses=documented({"stored": 1}))
async def interact(
    service: ServiceDep,
    body: Annotated[OneOrMany[Interaction], Body(examples=[{"user": "42", "item": "7", "weight": 2}])],
) -> Stored:
    """Views, rentals or purchases: one or a list, all or nothing. The same user, item and time counts once."""
    now = time.time()
    events = [
        # Those with no time are a microsecond apart, so that repeats within one request add up.
        Event(row.user, row.item, row.weight, now + place * 1e-6 if row.time is None else row.time)
        for place, row in enumerate(as_list(body))
    ]
    await service.writer.submit(Write.interact(events))
    return {"stored": len(events)}
