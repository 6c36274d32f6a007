"""What the console shows of the store and the model."""

from typing import Annotated

from fastapi import Query
from fastapi.concurrency import run_in_threadpool
from pydantic import Field
from typing_extensions import TypedDict

from penchant.api.fields import MAX_N, Closed, Count, Id, Text
from penchant.api.routing import ServiceDep, documented, new_router
from penchant.domain.scale import Scale
from penchant.service import inspection
from penchant.service.inspection import Order, Overview, UserSummary
from penchant.service.item_map import LANDMARKS, ItemMap, item_map

router = new_router("Inspection", "/v1/admin")

OVERVIEW = {
    "ratings": 100_000,
    "interactions": 0,
    "users": 950,
    "items": 1_700,
    "changes_since_training": 40,
    "spread": [{"rating": 1.0, "count": 30_000}, {"rating": 5.0, "count": 70_000}],
    "spread_is_exact": True,
    "live_accuracy": [{"version": "v3", "hour": "2025-03-01T20:00:00Z", "ratings": 40, "rmse": 0.9}],
}
TITLED = {"item": "7", "title": "The Silent Harbour"}
SUMMARY = {
    "user": "42",
    "attributes": {"country": "PT"},
    "rating_count": 1,
    "interaction_count": 0,
    "ratings": [TITLED | {"rating": 5.0, "time": 1740860100.0}],
}
MAP = {"items": [TITLED | {"x": 0.41, "y": -0.12, "users": 310}], "variance": [0.34, 0.18], "model": "v3"}


class UserSearch(Closed):
    prefix: Text = Field("", description="What the ids start with", examples=["4"])
    n: Count = Field(20, description="How many ids to return at most")


class SummaryQuery(Closed):
    user: Id = Field(examples=["42"])
    order: Order = Field("highest", description="Which of their ratings come first")
    n: Count = Field(20, description="How many ratings to return at most")


class MapQuery(Closed):
    n: int = Field(LANDMARKS, ge=0, le=LANDMARKS, description="How many of the best-known items to place")
    item: list[Id] = Field(default_factory=list, max_length=MAX_N, description="Other items to place")


class FoundUsers(TypedDict):
    users: list[str]


@router.get("/overview", summary="Sum up the store", responses=documented(OVERVIEW))
async def get_overview(service: ServiceDep) -> Overview:
    """Its size, the spread of its ratings, and the accuracy of predictions hour by hour."""
    return await run_in_threadpool(inspection.overview, service.store)


@router.get("/scale", summary="Get the scale", responses=documented({"low": 1.0, "high": 5.0}))
async def get_scale(service: ServiceDep) -> Scale:
    """The lowest and the highest rating that the store takes."""
    return (await run_in_threadpool(service.store.status)).scale


@router.get("/users", summary="Search users", responses=documented({"users": ["4", "40", "41"]}))
async def search_users(service: ServiceDep, query: Annotated[UserSearch, Query()]) -> FoundUsers:
    """The first ids that start with a prefix, in their order as text."""
    return {"users": await run_in_threadpool(service.store.users.search, query.prefix, query.n)}


@router.get("/user-summary", summary="Sum up a user", responses=documented(SUMMARY))
async def get_user_summary(service: ServiceDep, query: Annotated[SummaryQuery, Query()]) -> UserSummary:
    """Their highest, lowest or latest ratings, with titles. An unknown user has none."""
    return await run_in_threadpool(inspection.summarise_user, service.store, query.user, query.order, query.n)


@router.get("/map", summary="Place items on the first two factors", responses=documented(MAP))
async def get_map(service: ServiceDep, query: Annotated[MapQuery, Query()]) -> ItemMap:
    """The axes are the same for every request to one version. An item that training did not see has no place."""
    return await run_in_threadpool(item_map, service.model.live(), query.n, query.item)
