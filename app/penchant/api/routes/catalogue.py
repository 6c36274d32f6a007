"""What is said of items and users."""

from typing import Annotated, Self

from fastapi import Body, Query
from fastapi.concurrency import run_in_threadpool
from pydantic import Field, model_validator
from typing_extensions import TypedDict

from penchant.api.fields import Attributes, Closed, Count, Id, OneOrMany, Stored, Text, as_list
from penchant.api.routing import ServiceDep, documented, new_router
from penchant.domain.errors import NotFoundError
from penchant.domain.records import AttributeValue, Description
from penchant.service.writes import Write

router = new_router("Items and users")

ITEM = {"item": "7", "title": "The Silent Harbour", "hidden": False, "attributes": {"genres": ["Drama"], "year": 1994}}
USER = {"user": "42", "attributes": {"country": "PT", "age": 31}}
MERGING = "They merge by name, and null removes one"


class ItemUpdate(Closed):
    item: Id
    title: Text | None = Field(None, description="Null or empty removes it")
    hidden: bool | None = Field(None, description="A hidden item is in no list")
    attributes: Attributes | None = Field(None, description=MERGING)

    def description(self) -> Description:
        title = (self.title or "") if "title" in self.model_fields_set else None
        return Description(self.item, self.attributes or {}, title, self.hidden)


class UserUpdate(Closed):
    user: Id
    attributes: Attributes | None = Field(None, description=MERGING)


class ItemQuery(Closed):
    item: Id | None = Field(None, examples=["7"])
    search: Text | None = Field(None, description="Words of a title, whatever their case and accents")
    n: Count = Field(20, description="How many items a search returns at most")

    @model_validator(mode="after")
    def _asks_one_way(self) -> Self:
        if (self.item is None) == (self.search is None):
            raise ValueError("give either `item` or `search`")
        return self


class UserQuery(Closed):
    user: Id = Field(examples=["42"])


class Item(TypedDict):
    item: str
    title: str | None
    hidden: bool
    attributes: dict[str, AttributeValue | None]


class FoundItems(TypedDict):
    items: list[Item]


class User(TypedDict):
    user: str
    attributes: dict[str, AttributeValue | None]


@router.post("/items", summary="Describe or hide items", responses=documented({"stored": 1}))
async def describe_items(service: ServiceDep, body: Annotated[OneOrMany[ItemUpdate], Body(examples=[ITEM])]) -> Stored:
    """One item or a list, all or nothing. Fields that are left out keep their value."""
    items = [row.description() for row in as_list(body)]
    await service.writer.submit(Write.describe_items(items))
    return {"stored": len(items)}


@router.get("/items", summary="Get or search items", responses=documented(ITEM, problems={404: "No such item"}))
async def get_items(service: ServiceDep, query: Annotated[ItemQuery, Query()]) -> Item | FoundItems:
    """With `item`, what is stored of it. With `search`, the items whose titles match, under `items`."""
    if query.item is None:
        found = await run_in_threadpool(service.store.items.search, query.search or "", query.n)
        return {"items": [_item(each) for each in found]}
    if item := await run_in_threadpool(service.store.items.get, query.item):
        return _item(item)
    raise NotFoundError(f"there is no item {query.item!r}")


@router.post("/users", summary="Describe users", responses=documented({"stored": 1}))
async def describe_users(service: ServiceDep, body: Annotated[OneOrMany[UserUpdate], Body(examples=[USER])]) -> Stored:
    """One user or a list, all or nothing. Attributes that are left out keep their value."""
    users = [Description(row.user, row.attributes or {}) for row in as_list(body)]
    await service.writer.submit(Write.describe_users(users))
    return {"stored": len(users)}


@router.get("/users", summary="Get a user", responses=documented(USER, problems={404: "No such user"}))
async def get_user(service: ServiceDep, query: Annotated[UserQuery, Query()]) -> User:
    """The attributes that are stored of a user."""
    if user := await run_in_threadpool(service.store.users.get, query.user):
        return {"user": user.id, "attributes": dict(user.attributes)}
    raise NotFoundError(f"there is no user {query.user!r}")


@router.delete("/users", summary="Forget a user", status_code=204)
async def forget_user(service: ServiceDep, query: Annotated[UserQuery, Query()]) -> None:
    """Removes their ratings, interactions and attributes. Every version then treats them as a stranger."""
    await service.writer.submit(Write.forget(query.user))


def _item(item: Description) -> Item:
    return {"item": item.id, "title": item.title, "hidden": bool(item.hidden), "attributes": dict(item.attributes)}
