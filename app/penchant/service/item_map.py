"""Items on the first two factors."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel, Field

from penchant.domain.arrays import Doubles, Floats, Indices
from penchant.service.live import Live

LANDMARKS = 2_000  # the best-known items. They alone set the axes, as the factors of rare items are mostly noise
FLAT = 1e-10  # an axis with less of the variance than this holds only rounding errors


class PlacedItem(BaseModel):
    item: str
    title: str | None
    x: float
    y: float
    users: int = Field(description="How many had rated it or interacted with it when the version was trained")


class ItemMap(BaseModel):
    items: list[PlacedItem] = Field(description="Best known first")
    variance: tuple[float, float] = Field(description="The share of the factors' variance that each axis holds")
    model: str


def item_map(live: Live, n: int, also: Sequence[str] = ()) -> ItemMap:
    """Place the n best-known items that are not hidden, and those of `also` that training saw."""
    catalogue = live.catalogue
    trained = catalogue.trained
    factors, counts = trained.item_factors, trained.popularity
    landmarks = _best_known(counts)
    centre, axes, variance = principal_axes(factors[landmarks])

    shown = landmarks if catalogue.shown is None else _best_known(counts * catalogue.shown[: len(counts)])
    asked = [number for number in catalogue.find_all(also).tolist() if trained.knows_item(number)]
    numbers = sorted({*shown[:n].tolist(), *asked}, key=lambda number: (-counts[number], number))
    places = ((factors[numbers] - centre) @ axes).tolist()
    return ItemMap(
        items=[
            PlacedItem(item=name, title=catalogue.titles[number], x=x, y=y, users=counts[number])
            for number, name, (x, y) in zip(numbers, catalogue.names(numbers), places, strict=True)
        ],
        variance=variance.tolist(),
        model=live.name,
    )


def principal_axes(factors: Floats) -> tuple[Doubles, Doubles, Doubles]:
    """Return the rows' centre, their two principal axes as columns, and each axis's share of their variance.

    A model's factors come in no order and at any rotation, so its own first two would mean nothing. Each axis points
    to the side of the first row, which keeps the map the same way up from one version to the next.
    """
    centre = factors.mean(axis=0, dtype=float)
    _, lengths, directions = np.linalg.svd(factors - centre, full_matrices=False)
    axes, shares = np.zeros((len(centre), 2)), np.zeros(2)
    for axis, length in enumerate(lengths[:2]):
        if length**2 > FLAT * (lengths @ lengths):
            axes[:, axis] = directions[axis] * np.copysign(1, (factors[0] - centre) @ directions[axis])
            shares[axis] = length**2 / (lengths @ lengths)
    return centre, axes, shares


def _best_known(counts: Indices) -> Indices:
    """Return the items with the highest counts above 0, highest first, and the lower number first in a tie."""
    items = np.flatnonzero(counts >= max(np.sort(counts)[-LANDMARKS:][0], 1))
    return items[np.argsort(-counts[items], kind="stable")[:LANDMARKS]].astype(np.int32)
