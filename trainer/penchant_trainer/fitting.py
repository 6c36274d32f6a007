"""From data to a scorer: one model, or a recipe's blend of several."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import partial
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from penchant.domain.arrays import Frozen
from penchant.domain.dataset import Dataset
from penchant.domain.errors import DivergenceError
from penchant.domain.events import Events
from penchant.domain.report import MemberReport
from penchant.scoring.factors import FactorScorer
from penchant.scoring.scorer import Scorer
from penchant_trainer.blend import combine, with_sittings
from penchant_trainer.metrics import rmse
from penchant_trainer.models.model import Model
from penchant_trainer.placing import Task, is_sharded, perform
from penchant_trainer.recipe import Recipe
from penchant_trainer.run import Run
from penchant_trainer.splits import hold_out
from penchant_trainer.timing import Stopwatch


@dataclass(frozen=True)
class HeldOut:
    """A rehearsal of the fit: `scorer` learnt from `train` and has not seen `test`, which may be empty."""

    train: Dataset
    test: Events
    scorer: Scorer


@dataclass(frozen=True)
class Fit:
    scorer: Scorer  # fitted on everything
    held_out: HeldOut
    rehearsed: Scorer  # the held-out fit as it predicts the future, where no correction by sitting helps
    members: list[MemberReport]


class Fitted(NamedTuple):
    scorer: Scorer
    seconds: float
    curve: list[float]


def fit_model(model: Model, data: Dataset, run: Run) -> Scorer:
    """Fit one model once. With no ratings to learn from, it predicts the middle of the scale."""
    if len(data.ratings) == 0:
        p, q = (np.zeros((count, 0)) for count in data.shape)
        return FactorScorer.with_biases(data.scale.low + data.scale.width / 2, p, q, p.sum(axis=1), q.sum(axis=1))
    # Threaded BLAS may round differently, and would fight the run's own threads.
    with threadpool_limits(1, "blas"), np.errstate(over="ignore", invalid="ignore"):
        try:
            scorer = model.fit(data, run)
        except np.linalg.LinAlgError:  # how NumPy reports a matrix that is no longer finite
            scorer = None
    if scorer is None or not is_finite(scorer):
        raise DivergenceError(f"the fit diverged with {model}; try a lower learning rate or more regularisation")
    return scorer


def fit_recipe(recipe: Recipe, data: Dataset, run: Run) -> Fit:
    """Fit the members on most ratings, weigh them on the rest, then refit those that count on all."""
    train, test = hold_out(data)
    rehearsing, refitting = run.split(["held-out fit", "final fit"])

    rehearsed, seconds, curves = zip(*_fit_members(recipe, range(len(recipe.members)), train, rehearsing), strict=True)
    bias, weights = recipe.blend.weigh(rehearsed, train.ratings, test)
    reports = [
        MemberReport(
            model=member.name,
            parameters=member.model.model_dump(mode="json"),
            weight=weights[m],
            rmse=rmse(rehearsed[m], test, data.scale) if len(test) else None,
            seconds=seconds[m],
            curve=curves[m],
        )
        for m, member in enumerate(recipe.members)
    ]

    used = np.flatnonzero(weights).tolist() or [0]
    blended = combine(bias, [(weights[m], rehearsed[m]) for m in used])
    del rehearsed
    sittings = recipe.blend.sitting_weight(blended, train, test)
    held_out = HeldOut(train, test, with_sittings(blended, sittings, train))
    refitted = [
        (weights[m], each.scorer) for m, each in zip(used, _fit_members(recipe, used, data, refitting), strict=True)
    ]
    return Fit(with_sittings(combine(bias, refitted), sittings, data), held_out, blended, reports)


def fit_scorer(recipe: Recipe, data: Dataset, run: Run) -> Scorer:
    """Return the scorer that `fit_recipe` would. A lone model needs no weights, so it is fitted only once."""
    if len(recipe.members) == 1 and not recipe.blend.sittings:
        return _fit_members(recipe, [0], data, run)[0].scorer
    return fit_recipe(recipe, data, run).scorer


def is_finite(value: object) -> bool:
    """Tell whether every number in a frozen value is finite."""
    if isinstance(value, Frozen):
        return all(is_finite(getattr(value, field.name)) for field in fields(value))
    if isinstance(value, tuple):
        return all(map(is_finite, value))
    return bool(np.isfinite(value).all()) if isinstance(value, np.ndarray | float) else True


def _fit_members(recipe: Recipe, numbers: Sequence[int], data: Dataset, run: Run) -> list[Fitted]:
    members = [recipe.members[number] for number in numbers]
    tasks = [
        Task(
            member.name if len(recipe.members) > 1 else "",
            partial(_fit_timed, member.model),
            run.seed + number,  # so that two of one model still differ
            here=is_sharded(member.model, len(data.ratings), len(members)),
        )
        for number, member in zip(numbers, members, strict=True)
    ]
    return perform(data, tasks, run)


def _fit_timed(model: Model, data: Dataset, run: Run) -> Fitted:
    with Stopwatch() as stopwatch:
        scorer = fit_model(model, data, run)
    return Fitted(scorer, stopwatch.seconds, run.curve)
