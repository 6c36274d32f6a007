"""Top-N lists and similar items."""

from collections.abc import Sequence
from typing import TypeVar

from penchant.domain.features import Described
from penchant.domain.records import Event
from penchant.scoring.explanation import Reason
from penchant.scoring.history import NO_ITEMS
from penchant.service.answers import Because, Recommendations, RecommendedItem, ScoredItem, SimilarItems
from penchant.service.catalogue import Catalogue
from penchant.service.checks import check_on_scale
from penchant.service.live import Live
from penchant.service.people import Person

Entry = TypeVar("Entry", ScoredItem, RecommendedItem, Because)


def recommend(
    live: Live,
    person: Person,
    user: str | None,
    n: int = 10,
    *,
    offset: int = 0,
    filters: Sequence[str] = (),
    exclude: Sequence[str] = (),
    include_seen: bool = False,
    explain: bool = False,
    candidates: Sequence[str] | None = None,
) -> Recommendations:
    catalogue, profile = live.catalogue, person.profile
    recommender = catalogue.recommender
    if person.unplaced and len(catalogue) > person.catalogue_size and not include_seen:
        exclude = [*exclude, *person.unplaced]
    items, scores = recommender.top(
        profile,
        n,
        offset=offset,
        allowed=catalogue.allowed(filters),
        exclude=catalogue.find_all(exclude) if exclude else NO_ITEMS,
        include_seen=include_seen,
        candidates=None if candidates is None else catalogue.find_all(candidates),
    )
    numbers, ratings = items.tolist(), recommender.ratings(profile, items).tolist()
    entries: list[RecommendedItem] = [
        {"item": item, "score": score, "rating": rating}
        for item, score, rating in zip(catalogue.names(numbers), scores.tolist(), ratings, strict=True)
    ]
    _add_titles(catalogue, entries, numbers)
    if explain:
        for entry, reasons in zip(entries, recommender.explain(profile, items), strict=True):
            entry["because"] = _because(catalogue, reasons)
    return {"user": user, "items": entries, "basis": "personal" if profile.known else "new_user", "model": live.name}


def visitor(live: Live, ratings: Sequence[tuple[str, float]], attributes: Described) -> Person:
    """Return someone of whom nothing is stored. Of two ratings of one item, the last counts."""
    check_on_scale((rating for _, rating in ratings), live.scale, "ratings[{}].rating")
    events = [Event("", item, rating, None) for item, rating in dict(ratings).items()]
    return Person.of(live.catalogue, -1, events, [], attributes)


def similar(live: Live, item: str, n: int = 10, filters: Sequence[str] = ()) -> SimilarItems:
    catalogue = live.catalogue
    recommender, number = catalogue.recommender, catalogue.find(item)
    items, scores = recommender.similar(number, n, allowed=catalogue.allowed(filters))
    numbers = items.tolist()
    entries: list[ScoredItem] = [
        {"item": name, "score": score} for name, score in zip(catalogue.names(numbers), scores.tolist(), strict=True)
    ]
    _add_titles(catalogue, entries, numbers)
    is_known = recommender.knows_item(number)
    return {"item": item, "items": entries, "basis": "history" if is_known else "new_item", "model": live.name}


def _because(catalogue: Catalogue, reasons: list[Reason]) -> list[Because]:
    numbers = [reason.item for reason in reasons]
    entries: list[Because] = [
        {"item": item, "contribution": reason.contribution, "rating": reason.rating}
        for item, reason in zip(catalogue.names(numbers), reasons, strict=True)
    ]
    _add_titles(catalogue, entries, numbers)
    return entries


def _add_titles(catalogue: Catalogue, entries: list[Entry], numbers: list[int]) -> None:
    for entry, number in zip(entries, numbers, strict=True):
        if title := catalogue.titles[number]:
            entry["title"] = title
