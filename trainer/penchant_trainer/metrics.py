"""How far predicted ratings are from real ones."""

import numpy as np

from penchant.domain.arrays import Doubles
from penchant.domain.events import Events
from penchant.domain.scale import Scale
from penchant.scoring.scorer import Scorer


def predictions(scorer: Scorer, pairs: Events, scale: Scale) -> Doubles:
    """Return the ratings as they are served: clipped to the scale."""
    return scale.clip(scorer.predict(pairs.users, pairs.items, pairs.times))


def rmse(scorer: Scorer, test: Events, scale: Scale) -> float:
    return root_mean_square(predictions(scorer, test, scale) - test.values)


def root_mean_square(errors: Doubles) -> float:
    return float(np.sqrt(np.mean(np.square(errors))))
