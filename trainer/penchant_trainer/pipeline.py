"""From the store to a published version: snapshot, hold out, fit, blend, refit, publish."""

from collections.abc import Callable

import numpy as np

from penchant.artifacts import Artifacts
from penchant.domain.dataset import Dataset
from penchant.domain.errors import DivergenceError, InputError
from penchant.domain.report import Report
from penchant.domain.versions import Candidate, Version
from penchant.scoring.recommender import Recommender
from penchant.store import Store
from penchant_trainer.fitting import Fit, fit_model, fit_recipe, is_finite
from penchant_trainer.metrics import predictions, root_mean_square
from penchant_trainer.models.als_bias import BIASES_ALONE
from penchant_trainer.recipe import Recipe
from penchant_trainer.recommending import fit_recommender
from penchant_trainer.run import Run
from penchant_trainer.timing import Stopwatch

Gate = Callable[[Report], str | None]  # gives the reason to reject a version, if there is one


def train(store: Store, artifacts: Artifacts, recipe: Recipe, run: Run) -> Version:
    """Train what an operator asked for, and activate it if it is finite."""
    candidate = make_candidate(store, artifacts, recipe, run)
    if candidate.rejected:
        raise DivergenceError(candidate.rejected)
    version = store.versions.publish(candidate)
    prune(store, artifacts)
    return version


def make_candidate(store: Store, artifacts: Artifacts, recipe: Recipe, run: Run, gate: Gate | None = None) -> Candidate:
    """Train on a snapshot, and write the artifact unless the result is rejected."""
    reading, building, writing = run.split(["reading the store", "", "writing the artifact"], [1, 30, 1])
    reading.advance(0)
    artifacts.check_writable(store.identity)
    position, data = store.snapshot()
    if len(data.ratings) + len(data.interactions) == 0:
        raise InputError("the store has no ratings to learn from: run `penchant import FILE` or POST /v1/ratings")
    recommender, report = build(recipe, data, building)
    rejected = gate(report) if gate else None
    if not is_finite(recommender):
        rejected = "the model holds numbers that are not finite"
    writing.advance(0)
    artifact = None if rejected else artifacts.publish(recommender, store.identity, position, report)
    return Candidate(artifact, position, recipe.document(), report, rejected)


def build(recipe: Recipe, data: Dataset, run: Run) -> tuple[Recommender, Report]:
    """Fit all that a version serves, and measure it on held-out data."""
    fitting, ranking = run.split(["", "ranker"], [2, 1])
    with Stopwatch() as stopwatch:
        fit = fit_recipe(recipe, data, fitting)
        recommender, ranking_report = fit_recommender(data, fit.scorer, fit.held_out, ranking)
    rmse, baseline_rmse, lead_error = _against_baseline(fit, run.threads)
    return recommender, Report(
        recipe=recipe.name,
        ratings=len(data.ratings),
        interactions=len(data.interactions),
        users=len(data.user_ids),
        items=len(data.item_ids),
        held_out=len(fit.held_out.test),
        rmse=rmse,
        baseline_rmse=baseline_rmse,
        lead_error=lead_error,
        members=fit.members,
        ranking=ranking_report,
        seconds=stopwatch.seconds,
    )


def prune(store: Store, artifacts: Artifacts) -> None:
    """Delete old versions, and with them whatever they hold of forgotten users."""
    for name in store.versions.prune():
        artifacts.delete(name)
    artifacts.delete_strays(store.identity, store.versions.artifacts())


def _against_baseline(fit: Fit, threads: int) -> tuple[float, float, float] | tuple[None, None, None]:
    """Return the RMSE, that of the mean plus biases, and the standard error of their difference."""
    train, test = fit.held_out.train, fit.held_out.test
    if len(test) == 0:
        return None, None, None
    baseline = fit_model(BIASES_ALONE, train, Run(threads=threads))
    ours, theirs = (predictions(scorer, test, train.scale) - test.values for scorer in (fit.rehearsed, baseline))
    rmse, baseline_rmse = root_mean_square(ours), root_mean_square(theirs)
    # The two RMSEs differ by the mean difference of squared errors over their sum.
    lead_error = np.std(theirs**2 - ours**2) / np.sqrt(len(test)) / ((rmse + baseline_rmse) or 1)
    return rmse, baseline_rmse, float(lead_error)
