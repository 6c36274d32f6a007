"""What fitting a model returns."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from penchant.domain.arrays import Doubles, Frozen, Indices


@dataclass(frozen=True, eq=False)
class Scorer(Frozen, ABC):
    """Evaluation, blending and serving all call this one object, so the measured model is the served one."""

    @abstractmethod
    def predict(self, users: Indices, items: Indices, times: Doubles | None = None) -> Doubles:
        """Return the rating of each pair, not yet clipped to the scale.

        A user or item of -1 is unknown. A time that is NaN or not given means the present.
        """
