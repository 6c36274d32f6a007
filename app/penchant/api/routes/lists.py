"""Top-N lists and similar items."""

import asyncio
from collections.abc import Sequence
from functools import partial
from typing import Annotated, Self

from fastapi import Body, Query
from fastapi.concurrency import run_in_threadpool
from pydantic import Field, model_validator

from penchant.api.fields import MAX_FILTERS, MAX_OFFSET, Attributes, Batch, Closed, Count, Id, Text
from penchant.api.metrics import count_answers
from penchant.api.routing import ServiceDep, documented, new_router
from penchant.service import lists
from penchant.service.answers import Recommendations, SimilarItems
from penchant.service.live import Live
from penchant.service.people import Person

router = new_router("Recommendations")

# Work within these sizes takes about a millisecond at most, and a thread would only add to it.
INLINE_CATALOGUE, INLINE_ITEMS = 30_000, 200

FILTERS = "`genres:Comedy` or `price:..20`. Values of one attribute are alternatives; different attributes all hold"
ENTRY = {"item": "7", "score": 0.83, "title": "The Silent Harbour"}
EXAMPLE = {"user": "42", "items": [ENTRY | {"rating": 4.4}], "basis": "personal", "model": "v3"}
BODIES = [
    {"user": "42", "candidates": ["7", "8", "9"]},
    {"ratings": [{"item": "7", "rating": 5}], "n": 5, "explain": True},
]


class Cut(Closed):
    n: Count = Field(10, description="How many items to return")
    filter: list[Text] = Field(default_factory=list, max_length=MAX_FILTERS, description=FILTERS)


class ListOptions(Cut):
    offset: int = Field(0, ge=0, le=MAX_OFFSET, description="How many of the best items to pass over")
    exclude: Batch[Id] = Field(default_factory=list, description="Items to leave out")
    include_seen: bool = Field(False, description="Keep the items that the user has rated or interacted with")
    explain: bool = Field(False, description="Add the user's own items that contribute most to each score")


class ListQuery(ListOptions):
    user: Id = Field(examples=["42"])


class VisitorRating(Closed):
    item: Id
    rating: float


class ListRequest(ListOptions):
    user: Id | None = None
    candidates: Batch[Id] | None = Field(None, description="Rank these items alone; unknown ones are left out")
    ratings: Batch[VisitorRating] = Field(default_factory=list, description="Of a visitor who has no id")
    attributes: Attributes = Field(default_factory=dict, description="Of a visitor who has no id")

    @model_validator(mode="after")
    def _is_user_or_visitor(self) -> Self:
        if self.user is not None and (self.ratings or self.attributes):
            raise ValueError("give either `user`, or a visitor's `ratings` and `attributes`")
        return self


class SimilarQuery(Cut):
    item: Id = Field(examples=["7"])


@router.get("/recommendations", summary="Recommend items", responses=documented(EXAMPLE))
async def recommend(service: ServiceDep, query: Annotated[ListQuery, Query()]) -> Recommendations:
    """The items that a user is most likely to pick up and like, best first."""
    live = service.model.live()
    person = live.peek(query.user) or await run_in_threadpool(live.person, query.user)
    return await _recommend(live, person, query.user, query)


@router.post("/recommendations", summary="Re-rank candidates, or serve a visitor", responses=documented(EXAMPLE))
async def rerank(service: ServiceDep, body: Annotated[ListRequest, Body(examples=BODIES)]) -> Recommendations:
    """The same list, from given candidates or for someone with no id. Nothing is stored."""
    live = service.model.live()
    if body.user is None:
        ratings = [(each.item, each.rating) for each in body.ratings]
        person = await asyncio.to_thread(lists.visitor, live, ratings, body.attributes)
    else:
        person = live.peek(body.user) or await run_in_threadpool(live.person, body.user)
    return await _recommend(live, person, body.user, body, body.candidates)


@router.get(
    "/similar-items",
    summary="Find similar items",
    responses=documented({"item": "8", "items": [ENTRY], "basis": "history", "model": "v3"}),
)
async def similar_items(service: ServiceDep, query: Annotated[SimilarQuery, Query()]) -> SimilarItems:
    """The items most like one item. The list is empty for an item that the model and the catalogue do not know."""
    live = service.model.live()
    work = partial(lists.similar, live, query.item, query.n, query.filter)
    answer = work() if _is_light(live, query.n) else await asyncio.to_thread(work)
    count_answers("similar", answer["basis"])
    return answer


async def _recommend(
    live: Live, person: Person, user: str | None, options: ListOptions, candidates: Sequence[str] | None = None
) -> Recommendations:
    def work() -> Recommendations:
        return lists.recommend(
            live,
            person,
            user,
            options.n,
            offset=options.offset,
            filters=options.filter,
            exclude=options.exclude,
            include_seen=options.include_seen,
            explain=options.explain,
            candidates=candidates,
        )

    items = options.n + options.offset + len(options.exclude) + len(candidates or ())
    answer = work() if _is_light(live, items) and not options.explain else await asyncio.to_thread(work)
    count_answers("recommendations", answer["basis"])
    return answer


def _is_light(live: Live, items: int) -> bool:
    return items <= INLINE_ITEMS and len(live.catalogue) <= INLINE_CATALOGUE
