"""Kernels compile, or load from their cache, on first use. That use should not be someone's request."""

from penchant.domain.records import Event
from penchant.service import lists, predictions
from penchant.service.live import Live
from penchant.service.people import Person


def warm(live: Live) -> None:
    """Ask a version one question of each kind."""
    catalogue = live.catalogue
    trained, item = catalogue.trained, catalogue.names([0])[0]
    events = [Event("", item, trained.scale.high, None)]
    for person in (Person(trained.trained_profile(0)), Person.of(catalogue, 0, events, events, {})):
        predictions.predict(live, person, "", item)
        lists.recommend(live, person, None, explain=True)
        lists.recommend(live, person, None, exclude=[item], candidates=[item])
    predictions.squared_errors(live, events)
    lists.similar(live, item)
    trained.with_items([{}])
