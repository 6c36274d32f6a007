"""What the service answers. These are plain dictionaries, which are the quickest to build and to serialise."""

from typing import Annotated, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

Basis = Literal["personal", "new_user", "new_item", "new_user_and_item"]
BasisField = Annotated[Basis, Field(description="What the answer rests on: a new user or item has no history")]
ModelField = Annotated[str, Field(description="The version that answered")]


class Prediction(TypedDict):
    user: str
    item: str
    rating: float
    interval: Annotated[list[float], Field(min_length=2, max_length=2, description="Holds the rating 9 times in 10")]
    basis: BasisField
    model: ModelField


class ScoredItem(TypedDict):
    item: str
    score: Annotated[float, Field(description="Orders this list; scores of different lists do not compare")]
    title: NotRequired[str]


class Because(TypedDict):
    item: str
    contribution: Annotated[float, Field(description="How much of the score this item of the user's accounts for")]
    rating: Annotated[float | None, Field(description="The user's own rating; null for an interaction")]
    title: NotRequired[str]


class RecommendedItem(ScoredItem):
    rating: Annotated[float, Field(description="The predicted rating")]
    because: NotRequired[list[Because]]


class Recommendations(TypedDict):
    user: Annotated[str | None, Field(description="Null for a visitor")]
    items: list[RecommendedItem]
    basis: BasisField
    model: ModelField


class SimilarItems(TypedDict):
    item: str
    items: list[ScoredItem]
    basis: Annotated[
        Literal["history", "new_item"], Field(description="A new item has only its attributes to be compared by")
    ]
    model: ModelField
