"""The catalogue."""

from collections.abc import Iterator, Sequence

import sqlalchemy as sa

from penchant.domain.records import Description
from penchant.store.database import Database
from penchant.store.descriptions import fold, from_row, select_described, select_descriptions, select_listed
from penchant.store.tables import items

MAX_SEARCH_WORDS = 16


class Items:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, item: str) -> Description | None:
        """Return what is stored of an item. One that only events mention has an empty description."""
        return self.get_all([item]).get(item)

    def get_all(self, names: Sequence[str]) -> dict[str, Description]:
        rows = self._database.fetch(select_listed(self._database, items), **self._database.listed(names))
        return {row.id: from_row(row) for row in rows}

    def described(self, after: int = 0) -> Iterator[list[Description]]:
        """Yield, in batches, each item whose description changed after a position: by default, all that have one."""
        query = select_described(items)
        query = query.where(items.c.position > after) if after else query.order_by(items.c.key)
        return ([from_row(row) for row in rows] for rows in self._database.stream(query))

    def search(self, text: str, limit: int) -> list[Description]:
        """Return the item with this id, then those whose title has every word, whatever its case and accents.

        Titles that start with the text come first, and short ones before long.
        """
        title, folded = items.c.folded_title, fold(text.strip())
        has_words = (title.contains(word, autoescape=True) for word in folded.split()[:MAX_SEARCH_WORDS])
        order = (~title.startswith(folded, autoescape=True), sa.func.length(title), items.c.id)
        query = select_descriptions(items).where(title.is_not(None), items.c.id != text, *has_words)
        titled = [from_row(row) for row in self._database.fetch(query.order_by(*order).limit(limit))]
        return [*self.get_all([text]).values(), *titled][:limit]
