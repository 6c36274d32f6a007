"""What the models that are fitted by Adam have in common."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Literal

import numpy as np
from pydantic import Field

from penchant.domain.arrays import Floats
from penchant.domain.dataset import Dataset
from penchant.scoring.factors import FactorScorer
from penchant.scoring.link import LinkScorer, sigmoid
from penchant_trainer.models.als import filled
from penchant_trainer.models.cells import Cells
from penchant_trainer.models.half_sweep import both_ways
from penchant_trainer.models.model import Model
from penchant_trainer.models.shares import Shares
from penchant_trainer.run import Run

MOMENTUM, MEMORY, EPSILON = 0.9, 0.999, 1e-8
SPREAD = 0.1  # of the random factors that a descent starts from
STEEPNESS = 5.0  # of a layer at the start, which then changes its input little

# Given the scores, return the squared error, then the gradient of its half in them and in the link's parameters.
Gradients = Callable[[Floats], tuple[float, *tuple[Floats, ...]]]


class Adam:
    """Moves arrays in place, by their average gradient over the root of its average square."""

    def __init__(self, parameters: Sequence[Floats], rate: float) -> None:
        self._states = [(each, np.zeros_like(each), np.zeros_like(each)) for each in parameters]
        self._rate, self._steps = rate, 0

    def step(self, gradients: Sequence[Floats]) -> None:
        self._steps += 1
        rate, correction = self._rate / (1 - MOMENTUM**self._steps), 1 - MEMORY**self._steps
        for (parameter, mean, square), gradient in zip(self._states, gradients, strict=True):
            mean += (1 - MOMENTUM) * (gradient - mean)
            square += (1 - MEMORY) * (gradient * gradient - square)
            parameter -= rate * mean / (np.sqrt(square / correction) + EPSILON)


class AdamModel(Model):
    """Scores p_u . q_i that minimise the squared error of their link + lambda_u |P|^2 + lambda_v |Q|^2."""

    rank: int = Field(6, ge=1, le=1024)
    """Factors for each user and item."""
    iterations: int = Field(100, ge=1, le=100_000)
    """Steps, each on the gradient of all ratings."""
    learning_rate: float = Field(0.1, gt=0, le=10)
    """About how far a parameter moves in a step."""
    user_regularization: float = Field(7.0, ge=0, le=1e12)
    """lambda_u."""
    item_regularization: float = Field(7.0, ge=0, le=1e12)
    """lambda_v."""
    reduction: Literal["sum", "mean"] = "sum"
    """Whether each of the three terms of the loss is the sum of its squares or their mean."""
    standardize: bool = True
    """Let a score of 0 be the mean rating and count errors in deviations, so that the same lambdas suit any scale."""

    def descend(
        self,
        gradients: Gradients,
        data: Dataset,
        run: Run,
        *,
        width: float,
        unit: float = 1.0,
        link: Sequence[Floats] = (),
    ) -> FactorScorer:
        """Return the scores, and fit the link's parameters in place.

        An error of 1 is `width` in ratings, and the loss counts errors in `unit`s.
        """
        cells, rng = Cells(data, run), run.rng()
        p, q = (SPREAD * rng.standard_normal((count, self.rank), np.float32) for count in data.shape)
        user_penalty, item_penalty = (
            unit**2 * penalty * (len(data.ratings) / factors.size if self.reduction == "mean" else 1)
            for penalty, factors in ((self.user_regularization, p), (self.item_regularization, q))
        )
        adam = Adam([p, q, *link], self.learning_rate)
        for _ in run.steps(self.iterations):
            squared_error, *by_each = gradients(cells.sample(p, q))
            run.curve.append(width * (squared_error / len(data.ratings)) ** 0.5)
            pulls, *others = by_each
            by_p, by_q = cells.times(pulls, q), cells.transposed_times(pulls, p)
            adam.step([by_p + user_penalty * p, by_q + item_penalty * q, *others])
        by_user, by_item = both_ways(data.ratings, data.ratings.values, data.shape)
        return FactorScorer(0.0, filled(p, by_user), filled(q, by_item))

    def fit_sigmoids(self, depth: int, data: Dataset, run: Run) -> LinkScorer:
        """Fit a link of one fixed sigmoid and `depth` learnt ones."""
        shares = Shares.of(data)
        layers = np.array([(1, 0), *[(STEEPNESS, -STEEPNESS / 2)] * depth], np.float32)
        layers[-1, 1] += shares.logit if self.standardize else 0
        unit = shares.deviation if self.standardize else 1 / (data.scale.width or 1)
        gradients = partial(backpropagate, layers, shares.values)
        scores = self.descend(gradients, data, run, width=data.scale.width, unit=unit, link=[layers])
        return LinkScorer(scores, data.scale.low, data.scale.width, layers.astype(np.float64))


def backpropagate(layers: Floats, targets: Floats, scores: Floats) -> tuple[float, Floats, Floats]:
    """Return the squared error, and its half's gradient in the scores and in each (w, b) but the first, of w = 1."""
    outputs = [sigmoid(scores + layers[0, 1])]
    for w, b in layers[1:]:
        outputs.append(sigmoid(w * outputs[-1] + b))
    pulls, by_layer = outputs[-1] - targets, np.zeros_like(layers)
    squared_error = float(pulls @ pulls)
    while outputs:
        output = outputs.pop()
        pulls *= output
        pulls *= np.subtract(1, output, out=output)
        if layer := len(outputs):
            by_layer[layer] = pulls @ outputs[-1], pulls.sum()
            pulls *= layers[layer, 0]
    return squared_error, pulls, by_layer
