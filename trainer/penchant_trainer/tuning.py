"""Grid search."""

from collections.abc import Mapping, Sequence
from itertools import product
from math import prod
from typing import Any

from penchant.domain.errors import InputError
from penchant_trainer.recipe import Member, Recipe

MAX_GRID_POINTS = 10_000


def grid_recipes(member: Member, grid: Mapping[str, Sequence[Any]]) -> list[Recipe]:
    """Return a recipe for each combination of values, so that a bad one is refused before any is fitted."""
    if (size := prod(map(len, grid.values()))) > MAX_GRID_POINTS:
        raise InputError(f"the grid has {size:,} points, and the limit is {MAX_GRID_POINTS:,}")
    points = (dict(zip(grid, values, strict=True)) for values in product(*grid.values()))
    return [Recipe.of(Member.of(member.name, member.chosen_parameters() | point)) for point in points]
