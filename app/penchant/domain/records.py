"""Single records, as requests and files bring them."""

from collections.abc import Mapping
from typing import NamedTuple

AttributeValue = str | float | list[str]  # a category, a number or a list of categories
Attributes = Mapping[str, AttributeValue]

MAX_SECONDS_AHEAD = 86_400  # a later time would shield its rating from every correction


class Event(NamedTuple):
    """A rating, or an interaction with its weight as the value."""

    user: str
    item: str
    value: float
    time: float | None  # Unix seconds


class Description(NamedTuple):
    """What is said of an item or a user. Only items have a title or are hidden.

    In a write, a field that is None keeps its stored value, and an attribute that is None is removed.
    """

    id: str
    attributes: Mapping[str, AttributeValue | None]
    title: str | None = None
    hidden: bool | None = None
