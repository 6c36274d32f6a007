"""Checks of a request that need the store's state."""

from collections.abc import Iterable

from penchant.domain.errors import InputError
from penchant.domain.scale import Scale

OTHER_SCALE = "`penchant scale MIN MAX` sets another"


def check_on_scale(ratings: Iterable[float], scale: Scale, field: str) -> None:
    """Refuse the first rating off the scale. `field` names it, with {} for its row."""
    for row, rating in enumerate(ratings):
        if not scale.low <= rating <= scale.high:
            raise InputError(f"{field.format(row)}: {rating!r} is not on the store's scale of {scale}; {OTHER_SCALE}")
