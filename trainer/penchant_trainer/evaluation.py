"""Measuring recipes on ratings that they did not learn from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from penchant.domain.arrays import Doubles
from penchant.domain.dataset import Dataset
from penchant.domain.events import Events
from penchant.domain.report import RankingReport
from penchant_trainer.fitting import fit_recipe, fit_scorer
from penchant_trainer.metrics import predictions, root_mean_square
from penchant_trainer.recipe import Recipe
from penchant_trainer.run import Run
from penchant_trainer.timing import Stopwatch

Fold = tuple[Dataset, Events]  # what to learn from, and what to predict


@dataclass(frozen=True)
class Trial:
    """One recipe on one fold."""

    test: Events
    predicted: Doubles
    fit_seconds: float
    ranking: RankingReport | None

    @property
    def errors(self) -> Doubles:
        return self.predicted - self.test.values


@dataclass(frozen=True)
class Evaluation:
    """One recipe on every fold. Its figures are means over the folds."""

    recipe: Recipe
    trials: list[Trial]

    @property
    def rmse(self) -> float:
        return float(np.mean(self._rmses()))

    @property
    def rmse_std(self) -> float:
        return float(np.std(self._rmses()))

    @property
    def mae(self) -> float:
        return float(np.mean([np.abs(trial.errors).mean() for trial in self.trials]))

    @property
    def fit_seconds(self) -> float:
        return float(np.mean([trial.fit_seconds for trial in self.trials]))

    @property
    def ranking(self) -> RankingReport | None:
        reports = [trial.ranking.model_dump() for trial in self.trials if trial.ranking]
        return RankingReport.model_validate(_mean(reports)) if reports else None

    def predicted_for(self, pairs: Events) -> Doubles:
        """Return what was predicted for each of these pairs, in the fold that tested it."""
        keys = np.concatenate([trial.test.pair_keys() for trial in self.trials])
        order = np.argsort(keys)
        predicted = np.concatenate([trial.predicted for trial in self.trials])
        return predicted[order[np.searchsorted(keys, pairs.pair_keys(), sorter=order)]]

    def _rmses(self) -> list[float]:
        return [root_mean_square(trial.errors) for trial in self.trials]


def evaluate(
    recipes: Sequence[Recipe], folds: Iterable[Fold], fold_count: int, run: Run, *, ranking: bool = False
) -> list[Evaluation]:
    """Try every recipe on the same folds. One fold is in memory at a time."""
    evaluations = [Evaluation(recipe, []) for recipe in recipes]
    stages = [f"fold {fold + 1} of {fold_count}" for fold in range(fold_count)] if fold_count > 1 else [""]
    for (train, test), fold_run in zip(folds, run.split(stages), strict=True):
        for evaluation, part in zip(evaluations, fold_run.split([recipe.name for recipe in recipes]), strict=True):
            evaluation.trials.append(_try(evaluation.recipe, train, test, part, ranking))
    return evaluations


def _try(recipe: Recipe, train: Dataset, test: Events, run: Run, ranking: bool) -> Trial:
    if not ranking:
        with Stopwatch() as stopwatch:
            scorer = fit_scorer(recipe, train, run)
        return Trial(test, predictions(scorer, test, train.scale), stopwatch.seconds, None)

    from penchant_trainer.recommending import fit_recommender, ranking_report  # its kernels take time to load

    fitting, tuning, measuring = run.split(["", "ranker", "top-N lists"], [5, 3, 1])
    with Stopwatch() as stopwatch:
        fit = fit_recipe(recipe, train, fitting)
        recommender, _ = fit_recommender(train, fit.scorer, fit.held_out, tuning)
    report = ranking_report(recommender, train, test, measuring)
    return Trial(test, predictions(fit.scorer, test, train.scale), stopwatch.seconds, report)


def _mean(documents: list[Any]) -> Any:
    if isinstance(documents[0], dict):
        return {key: _mean([document[key] for document in documents]) for key in documents[0]}
    return float(np.mean(documents))
