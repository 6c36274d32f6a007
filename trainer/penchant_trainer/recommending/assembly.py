"""Building the recommender around a fitted scorer: tune it on a rehearsal, then fit it on everything."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from penchant.domain.arrays import Doubles
from penchant.domain.dataset import Dataset
from penchant.domain.events import Events
from penchant.domain.report import RankingReport
from penchant.scoring.recommender import Recommender
from penchant.scoring.scorer import Scorer
from penchant_trainer.blocks import ROW_COST
from penchant_trainer.fitting import HeldOut
from penchant_trainer.recommending.calibration import TrainingErrors, calibrate, typical_error
from penchant_trainer.recommending.drift import widening
from penchant_trainer.recommending.image import fit_image, precisions_of, tune_precisions, with_effects
from penchant_trainer.recommending.links import Cooccurrence, favourites
from penchant_trainer.recommending.mixing import Contest
from penchant_trainer.recommending.parts import AlsSetting, Mix, Parts
from penchant_trainer.recommending.picks import PickMatrix
from penchant_trainer.recommending.quality import measure_lists, wanted_items
from penchant_trainer.run import Run
from penchant_trainer.splits import held_out_rows

# What is tried, the usual first.
HEAD_REGULARIZATIONS = (200.0, 600.0, 1800.0)
ALS_SETTINGS = (AlsSetting(2, 0.4), AlsSetting(20, 0.8))

# The budget is counted in work and not in seconds, so that a seed gives one result.
ALS_BUDGET = 6_000_000  # picks, where each user and item counts as ROW_COST of them, over the settings tried
LIST_BUDGET = 1_000_000_000  # users times items, in one round of lists
FEWEST_USERS, MOST_USERS = 500, 6000  # in such a round
ENOUGH_TO_TUNE = 30  # users whose shortlists hold an item that they wanted


class _Choices(NamedTuple):
    unit: float
    interval_weights: Doubles
    precisions: Doubles
    head_regularization: float = HEAD_REGULARIZATIONS[0]
    als: AlsSetting = ALS_SETTINGS[0]
    mix: Mix = Mix()


def fit_recommender(
    data: Dataset, scorer: Scorer, held_out: HeldOut, run: Run
) -> tuple[Recommender, RankingReport | None]:
    """Return the recommender of `scorer`, which was fitted on all of `data`, and its quality on held-out data."""
    tuning, fitting = run.split(["tuning", "final fit"], [3, 1])
    with threadpool_limits(1, "blas"):
        choices, report = _rehearse(held_out, tuning)
        choices = choices._replace(interval_weights=choices.interval_weights + widening(data, tuning))
        parts = _fit_parts(data, TrainingErrors.of(data, scorer), choices, fitting)
        parts = replace(parts, image=with_effects(parts.image, data, parts.picks))
        return parts.assemble(choices.mix), report


def _rehearse(held_out: HeldOut, run: Run) -> tuple[_Choices, RankingReport | None]:
    fitting, searching, measuring = run.split([""] * 3, [2, 5, 1])
    (train, wanted), test, scorer = _hold_out_picks(held_out), held_out.test, held_out.scorer
    unit, errors = typical_error(scorer, test, train.scale), TrainingErrors.of(train, scorer)
    choices = _Choices(unit, calibrate(errors, test, run), precisions_of())
    if len(wanted) == 0:
        return choices, None
    parts = _fit_parts(train, errors, choices, fitting)
    choices = choices._replace(precisions=tune_precisions(parts.image, test, train.scale.liked, run))
    count = np.clip(LIST_BUDGET // train.shape[1], FEWEST_USERS, MOST_USERS)
    wanted = wanted.take(np.isin(wanted.users, run.rng().permutation(np.unique(wanted.users))[:count]))
    parts, choices = _search(parts, wanted, choices, searching)
    return choices, measure_lists(parts.assemble(choices.mix), wanted, measuring)


def _hold_out_picks(held_out: HeldOut) -> tuple[Dataset, Events]:
    """Hold out the interactions of the same pairs as the ratings. Return the rest, and the pairs that were wanted."""
    train, test = held_out.train, held_out.test
    aside = held_out_rows(train, train.interactions)
    touched, train = train.interactions.take(aside), replace(train, interactions=train.interactions.take(~aside))
    users, items = np.append(touched.users, test.users), np.append(touched.items, test.items)
    ratings = np.append(np.full(len(touched), train.scale.high), test.values)  # a rating replaces a view of its pair
    return train, wanted_items(train, Events(users, items, ratings).one_per_pair())


def _fit_parts(data: Dataset, errors: TrainingErrors, choices: _Choices, run: Run) -> Parts:
    picks = PickMatrix.of(data)
    together = Cooccurrence.of(picks, run)
    return Parts(
        data,
        picks,
        errors.scorer,
        fit_image(data, errors.scorer, choices.unit, choices.precisions, run),
        *errors.intervals(choices.interval_weights),
        together,
        together.ease(choices.head_regularization),
        favourites(picks, data.user_features, run),
        choices.als,
        choices.als.fit(picks, run),
    )


def _search(parts: Parts, wanted: Events, choices: _Choices, run: Run) -> tuple[Parts, _Choices]:
    """Try each setting in turn with its best mix, and keep those that lower the loss."""
    users = np.unique(wanted.users)
    contest = Contest.of(parts.assemble(choices.mix), users, wanted)
    if len(contest.users) < ENOUGH_TO_TUNE:
        return parts, choices
    links = contest.links(parts)
    least, mix = contest.best_mix(parts, links, choices.mix)
    affordable = ALS_SETTINGS[1 : ALS_BUDGET // (len(parts.picks) + ROW_COST * sum(parts.picks.shape))]
    runs = iter(run.split([""] * (len(HEAD_REGULARIZATIONS) - 1 + len(affordable))))
    for regularization in HEAD_REGULARIZATIONS[1:]:
        next(runs).advance(0)
        tried = replace(parts, ease=parts.together.ease(regularization))
        loss, its_mix = contest.best_mix(tried, its_links := contest.links(tried), mix)
        if loss < least:
            least, mix, parts, links = loss, its_mix, tried, its_links
            choices = choices._replace(head_regularization=regularization)
    for als in affordable:
        tried = replace(parts, als=als, vectors=als.fit(parts.picks, next(runs)))
        loss, its_mix = contest.best_mix(tried, links, mix)
        if loss < least:
            least, mix, parts = loss, its_mix, tried
    # The first shortlists came from the default mix, and may lack what the tuned one puts first.
    contest = Contest.of(parts.assemble(mix), users, wanted)
    return parts, choices._replace(als=parts.als, mix=contest.best_mix(parts, contest.links(parts), mix)[1])
