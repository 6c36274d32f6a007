"""How much wider the intervals must be for the ratings to come than for a random tenth of past ones."""

import numpy as np

from penchant.domain.arrays import Doubles
from penchant.domain.dataset import Dataset
from penchant.domain.events import Table
from penchant_trainer.fitting import fit_model
from penchant_trainer.models.als_bias import BIASES_ALONE
from penchant_trainer.recommending.calibration import USUAL, TrainingErrors, calibrate, fit_quantile
from penchant_trainer.recommending.samples import of_some_users
from penchant_trainer.run import Run
from penchant_trainer.splits import Folds, hold_out

PERIODS = 5
FEWEST_RATINGS, MOST_RATINGS = 1000, 500_000
WIDENED = [1, 2, 4, 5, 6]  # the weights of a little known and an unknown user, the same of an item, and the constant
PULL = 50.0  # towards no widening


def widening(data: Dataset, run: Run) -> Doubles:
    """Return what to add to the intervals' weights, by replaying history with a model of biases alone.

    A held-out rating comes from the same people, items and days as those around it, and a later one does not. So the
    model is calibrated as the real one is, and then predicts each late period from all before it. What its intervals
    lack there is added. They are never narrowed, as a calm past is no promise.
    """
    added = np.zeros_like(USUAL)
    if data.ratings.times is None:
        return added
    ratings = of_some_users(data.ratings, MOST_RATINGS, run, among=~np.isnan(data.ratings.times))
    if len(ratings) < FEWEST_RATINGS:
        return added
    history = Dataset.assemble(Table(list(data.user_ids), list(data.item_ids), ratings).trimmed(), data.scale)

    def fitted(past: Dataset) -> TrainingErrors:
        biases = fit_model(BIASES_ALONE, past, Run(run.seed, run.threads))
        return TrainingErrors.of(past, biases)

    train, test = hold_out(history)
    weights = calibrate(fitted(train), test, run)
    periods = [fitted(past).observe(later) for past, later in Folds(history, PERIODS, "time", run.seed)]
    design, sizes = map(np.concatenate, zip(*periods, strict=True))
    none = np.zeros(len(WIDENED))
    added[WIDENED] = fit_quantile(design[:, WIDENED], sizes - design @ weights, none, none + PULL, least=none)
    return added
