"""Measuring recipes on ratings that they did not learn from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from penchant.domain.arrays import Doubles
from penchant.domain.dataset import Dataset
from penchant.domain.events import Events
from penchant.domain.report import RankingReport
from penchant.scoring.scorer import Scorer
from penchant_trainer.fitting import fit_recipe, fit_scorer
from penchant_trainer.metrics import predictions, root_mean_square
from penchant_trainer.placing import Task, is_sharded, perform
from penchant_trainer.recipe import Recipe
from penchant_trainer.run import Run
from penchant_trainer.splits import Fold
from penchant_trainer.timing import Stopwatch


@dataclass(frozen=True)
class Trial:
    """One recipe on one fold."""

    rmse: float
    mae: float
    fit_seconds: float
    ranking: RankingReport | None
    predicted: Events | None


@dataclass(frozen=True)
class Evaluation:
    """One recipe on every fold. Its figures are means over the folds."""

    recipe: Recipe
    trials: list[Trial]

    @property
    def rmse(self) -> float:
        return float(np.mean([trial.rmse for trial in self.trials]))

    @property
    def rmse_std(self) -> float:
        return float(np.std([trial.rmse for trial in self.trials]))

    @property
    def mae(self) -> float:
        return float(np.mean([trial.mae for trial in self.trials]))

    @property
    def fit_seconds(self) -> float:
        return float(np.mean([trial.fit_seconds for trial in self.trials]))

    @property
    def ranking(self) -> RankingReport | None:
        reports = [trial.ranking.model_dump() for trial in self.trials if trial.ranking]
        return RankingReport.model_validate(_mean(reports)) if reports else None

    def predicted_for(self, pairs: Events) -> Doubles:
        """Return what was predicted for each of these pairs, in the fold that tested it."""
        tested = [trial.predicted for trial in self.trials if trial.predicted is not None]
        if len(tested) == 1:  # a test file, whose pairs may repeat at other times
            return tested[0].values
        keys = np.concatenate([each.pair_keys() for each in tested])
        order = np.argsort(keys)
        predicted = np.concatenate([each.values for each in tested])
        return predicted[order[np.searchsorted(keys, pairs.pair_keys(), sorter=order)]]


def evaluate(
    recipes: Sequence[Recipe], folds: Sequence[Fold], run: Run, *, ranking: bool = False, predicting: bool = False
) -> list[Evaluation]:
    """Try every recipe on the same folds. With `predicting`, the trials keep their predictions."""
    count, fits = len(folds), len(folds) * len(recipes)
    ratings = len(folds[-1][0].ratings) if run.cluster else 0
    tasks = [
        Task(
            f"fold {fold + 1} of {count}, {recipe.name}" if count > 1 else recipe.name,
            partial(_try, recipe, fold, ranking, predicting),
            run.seed,
            here=fits == 1 or any(is_sharded(member.model, ratings, fits) for member in recipe.members),
        )
        for fold in range(count)
        for recipe in recipes
    ]
    trials = perform(folds, tasks, run)
    return [Evaluation(recipe, trials[number :: len(recipes)]) for number, recipe in enumerate(recipes)]


def _try(recipe: Recipe, fold: int, ranking: bool, predicting: bool, folds: Sequence[Fold], run: Run) -> Trial:
    train, test = folds[fold]
    scorer, seconds, report = _with_ranker(recipe, train, test, run) if ranking else _alone(recipe, train, run)
    predicted = predictions(scorer, test, train.scale)
    errors, kept = predicted - test.values, replace(test, values=predicted, times=None) if predicting else None
    return Trial(root_mean_square(errors), float(np.abs(errors).mean()), seconds, report, kept)


def _alone(recipe: Recipe, train: Dataset, run: Run) -> tuple[Scorer, float, None]:
    with Stopwatch() as stopwatch:
        scorer = fit_scorer(recipe, train, run)
    return scorer, stopwatch.seconds, None


def _with_ranker(recipe: Recipe, train: Dataset, test: Events, run: Run) -> tuple[Scorer, float, RankingReport | None]:
    from penchant_trainer.recommending import fit_recommender, ranking_report  # its kernels take time to load

    fitting, tuning, measuring = run.split(["", "ranker", "top-N lists"], [5, 3, 1])
    with Stopwatch() as stopwatch:
        fit = fit_recipe(recipe, train, fitting)
        recommender, _ = fit_recommender(train, fit.scorer, fit.held_out, tuning)
    return fit.scorer, stopwatch.seconds, ranking_report(recommender, train, test, measuring)


def _mean(documents: list[Any]) -> Any:
    if isinstance(documents[0], dict):
        return {key: _mean([document[key] for document in documents]) for key in documents[0]}
    return float(np.mean(documents))
