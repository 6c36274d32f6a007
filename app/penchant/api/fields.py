"""The values that requests are made of, and their limits."""

import time
from datetime import UTC, datetime
from typing import Annotated, Any, TypeAlias, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    StringConstraints,
    Tag,
)
from typing_extensions import TypedDict

from penchant.domain.ids import MAX_ID_LENGTH
from penchant.domain.records import MAX_SECONDS_AHEAD

MAX_BODY_BYTES = 8 * 2**20
MAX_BATCH = 10_000
MAX_N = 1_000
MAX_OFFSET = 10_000
MAX_FILTERS = 100
MAX_ATTRIBUTES = 256
MAX_LIST_MEMBERS = 1_000
MAX_TEXT_LENGTH = 2_000
EARLIEST, LATEST = -62_135_596_800, 253_402_300_799  # the years 1 to 9999

Row = TypeVar("Row")


class Closed(BaseModel):
    """An unknown field is refused: a misspelt one would otherwise be ignored without a word."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Stored(TypedDict):
    stored: Annotated[int, Field(description="How many rows the request brought")]


def as_list(rows: Row | list[Row]) -> list[Row]:
    return rows if isinstance(rows, list) else [rows]


def _integer_as_text(value: Any) -> Any:
    return str(value) if type(value) is int else value  # not 42.0 or true, which would name someone else


def _flag_as_text(value: Any) -> Any:
    return str(value).lower() if isinstance(value, bool) else value


def _as_seconds(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    try:
        return float(value)
    except ValueError:
        pass
    try:
        moment = datetime.fromisoformat(value)
    except ValueError:
        raise ValueError("should be Unix seconds or an ISO 8601 time, such as 2025-03-01T20:15:00Z") from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _not_milliseconds(seconds: float) -> float:
    if not seconds <= LATEST:
        raise ValueError("should be in Unix seconds, not milliseconds")
    return seconds


def _not_far_ahead(seconds: float) -> float:
    if seconds > time.time() + MAX_SECONDS_AHEAD:
        raise ValueError("is over a day ahead")
    return seconds


def _kind_of_attribute(value: Any) -> str | None:
    return {str: "<text>", int: "<number>", float: "<number>", list: "<list>"}.get(type(value))


def _one_or_many(value: Any) -> str:
    return "<many>" if isinstance(value, list) else "<one>"


UNION_TAGS = {"<text>", "<number>", "<list>", "<one>", "<many>"}  # pydantic puts these in the place of an error

NO_NUL = r"^[^\x00]*$"  # PostgreSQL cannot store one
Text = Annotated[str, StringConstraints(strip_whitespace=True, max_length=MAX_TEXT_LENGTH, pattern=NO_NUL)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_ID_LENGTH, pattern=NO_NUL)]
Id = Annotated[Name, BeforeValidator(_integer_as_text, json_schema_input_type=Name | int)]
Time = Annotated[
    float,
    Field(ge=EARLIEST, json_schema_extra={"maximum": LATEST}),
    AfterValidator(_not_milliseconds),
    BeforeValidator(_as_seconds, json_schema_input_type=float | str),
]
PastTime = Annotated[Time, AfterValidator(_not_far_ahead)]
Count = Annotated[int, Field(ge=1, le=MAX_N)]

Batch = Annotated[list[Row], Field(max_length=MAX_BATCH, fail_fast=True)]
OneOrMany: TypeAlias = Annotated[
    Annotated[Row, Tag("<one>")] | Annotated[Batch[Row], Tag("<many>")], Discriminator(_one_or_many)
]

Member = Annotated[Text, BeforeValidator(_integer_as_text, json_schema_input_type=Text | int)]
_AttributeKinds = Annotated[
    Annotated[Text, Tag("<text>")]
    | Annotated[float, Tag("<number>")]
    | Annotated[list[Member], Field(max_length=MAX_LIST_MEMBERS, fail_fast=True), Tag("<list>")],
    Discriminator(
        _kind_of_attribute,
        custom_error_type="attribute_type",
        custom_error_message="should be text, a number, a list of texts or null; attributes do not nest",
    ),
]
Attribute = Annotated[_AttributeKinds, BeforeValidator(_flag_as_text, json_schema_input_type=_AttributeKinds | bool)]
Attributes = Annotated[dict[Name, Attribute | None], Field(max_length=MAX_ATTRIBUTES)]
