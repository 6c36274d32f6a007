"""The names that people give their columns."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

CIL_CELL = r"^r(?P<user>\d+)_c(?P<item>\d+)$"  # a user and an item in one

Ranks = tuple[frozenset[str], ...]  # a name counts only where the header has none of an earlier rank


def _ranks(*ranks: str) -> Ranks:
    return tuple(frozenset(rank.split()) for rank in ranks)


def _with(nouns: str, endings: str) -> str:
    return " ".join(noun + ending for noun in nouns.split() for ending in endings.split())


_ID = "id ids idx index no nr num number key code uuid"
_USERS = "user customer cust member reviewer rater viewer reader listener visitor client account profile person"
_ITEMS = (
    "item movie film product prod book song track artist album game anime show video article business restaurant "
    "place hotel recipe course joke beer wine app content"
)
_USER = (
    f"{_with(_USERS, _ID)} uid iduser",
    f"{_USERS} users",
    f"{_with(_USERS, 'name')} authorid playerid studentid",
    "email login sessionid",
)
_ITEM = (f"{_with(_ITEMS, _ID)} iid iditem", f"{_ITEMS} items movies", "isbn isbn10 isbn13 asin sku imdbid mid pid")
_TITLE = f"title {_with(_ITEMS, 'title name')}"
_GRADES = "rating ratings score stars star"
_RATING = _ranks(
    f"{_GRADES} overall {_with(f'{_ITEMS} user review star my your overall', _GRADES)} ratingvalue",
    "rate rated grade vote prediction",
    "value",
)
_TIME = _ranks(
    "timestamp ts unixtime unixtimestamp unixreviewtime epoch timestampms timems tstamp",
    "time datetime date ratedat ratedon daterated updatedat updated when "
    + _with("rating review event view watch purchase order invoice transaction", "time date timestamp"),
    "createdat created createdon viewedat watchedat purchasedat dateadded",
)
_WEIGHT = _ranks("weight weights", "count plays playcount views clicks quantity qty strength", "value")
_ATTRIBUTES = _ranks("attributes")

# Numbers, but not opinions.
_NOT_RATINGS = frozenset().union(
    *_TIME, *_WEIGHT[:2], ("price", "cost", "amount", "total", "year", "age", "duration", "rank", "position")
)


def plain(name: str) -> str:
    """Return a name without what varies between its spellings: case, punctuation and a unit in brackets."""
    return re.sub(r"(?<=\w)\s*[(\[][^(\[]*[)\]]$|[\W_]", "", name[:100].casefold())


@dataclass(frozen=True)
class Kind:
    """What the columns of one kind of file can be."""

    name: str
    roles: Mapping[str, Ranks]
    required: tuple[str, ...]
    usual_order: tuple[str, ...] = ()  # where there is none, the other columns are attributes

    def role_of(self, name: str) -> str | None:
        return self._roles_by_name.get(plain(name))

    def chosen_names(self, given: Sequence[str]) -> dict[str, str]:
        """Return the name for each role, if --columns has the form `rating=stars`."""
        entries = (entry.partition("=") for entry in given)
        chosen = {role: name for role, _, name in entries if role in self.roles and name}
        return chosen if len(chosen) == len(given) else {}

    @cached_property
    def _roles_by_name(self) -> dict[str, str]:
        return {name: role for role, ranks in self.roles.items() for rank in ranks for name in rank}


_PAIR = {"user": _ranks(*_USER), "item": _ranks(*_ITEM, _TITLE), "time": _TIME}

RATINGS = Kind("ratings", {**_PAIR, "rating": _RATING}, ("user", "item", "rating"), ("user", "item", "rating", "time"))
PAIRS = Kind("pairs", RATINGS.roles, ("user", "item"), RATINGS.usual_order)
INTERACTIONS = Kind("interactions", {**_PAIR, "weight": _WEIGHT}, ("user", "item"), ("user", "item", "weight", "time"))
ITEMS = Kind(
    "items",
    {
        "item": _ranks(_ITEM[0], "item id", *_ITEM[1:]),
        "title": _ranks("title", _TITLE, "name"),
        "hidden": _ranks("hidden ishidden"),
        "attributes": _ATTRIBUTES,
    },
    ("item",),
)
USERS = Kind("users", {"user": _ranks(_USER[0], "user id", *_USER[1:]), "attributes": _ATTRIBUTES}, ("user",))


def is_known(name: str) -> bool:
    return any(kind.role_of(name) for kind in (RATINGS, INTERACTIONS, ITEMS))


def cannot_be_rating(name: str) -> bool:
    return plain(name) in _NOT_RATINGS or plain(name).endswith(("id", "count", "price", "time", "date"))


def is_unnamed(name: str) -> bool:
    """Tell a column with no name, or with one that pandas gives its row numbers."""
    return not name or name.startswith(("Unnamed: ", "__index_level_"))


def is_flag(name: str) -> bool:
    """Tell a column such as `genres=Action`, which says whether a list has a member."""
    return all(name.partition("="))


def is_total(name: str) -> bool:
    return plain(name) in ("total", "totals", "grandtotal", "sum", "average", "avg", "mean")
