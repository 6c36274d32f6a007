from dataclasses import replace

import numpy as np
import pytest

from penchant.scoring.blend import BlendScorer
from penchant.scoring.factors import FactorScorer
from penchant.scoring.sittings import DAMPING, SECONDS, SittingScorer
from penchant_trainer.blend import MERGED_RANK, Blend, combine
from penchant_trainer.fitting import fit_scorer
from penchant_trainer.metrics import rmse
from penchant_trainer.recipe import Member, Recipe
from penchant_trainer.run import Run
from penchant_trainer.splits import Folds
from penchant_trainer.synthetic import plant

PAIRS = np.indices((41, 31), np.int32).reshape(2, -1) - 1


def factors(seed, columns, unit=1.0):
    rng = np.random.default_rng(seed)
    users, items = (rng.standard_normal((rows, columns), np.float32) for rows in (41, 31))
    return FactorScorer(float(seed), users * unit, items / unit)


def test_weights_are_recovered_and_not_negative():
    rng = np.random.default_rng(0)
    columns = rng.normal(3, 1, (5000, 3))
    ratings = columns @ [0.7, 0.5, -0.2] + 0.3 + rng.normal(0, 0.1, 5000)
    free = Blend(weights="free").solve(columns, ratings)
    np.testing.assert_allclose([free.bias, *free.members], [0.3, 0.7, 0.5, -0.2], atol=0.03)
    assert Blend().solve(columns, ratings).members[2] == 0
    assert Blend(bias=False).solve(columns, ratings).bias == pytest.approx(0)


@pytest.mark.parametrize("columns", [5, 100])
def test_factor_members_merge_into_one(columns):
    members = factors(1, columns), factors(2, columns, unit=1e9)
    merged = combine(0.5, list(zip((0.3, -0.6), members, strict=True)))
    assert merged.users.shape[1] <= MERGED_RANK
    np.testing.assert_allclose(
        merged.predict(*PAIRS), BlendScorer(0.5, (0.3, -0.6), members).predict(*PAIRS), atol=1e-2
    )


def test_other_members_are_scored_apart():
    members = factors(1, 4), BlendScorer(1.0, (2.0,), (factors(2, 4),)), factors(3, 4)
    blend = combine(0.5, list(zip((0.3, 0.2, 0.5), members, strict=True)))
    assert len(blend.members) == 2
    expected = BlendScorer(0.5, (0.3, 0.2, 0.5), members).predict(*PAIRS)
    np.testing.assert_allclose(blend.predict(*PAIRS), expected, atol=1e-4)


def test_the_sitting_correction_is_a_damped_mean_of_near_errors():
    scorer = SittingScorer(np.array([0, 2, 2]), np.array([0, SECONDS]), np.float32([1, 3]))
    users, times = np.int32([0, 0, 0, 1, -1]), np.array([0, np.nan, 1e12, 0, 0])
    np.testing.assert_allclose(scorer.predict(users, users, times), [2.5 / (DAMPING + 1.5), 0, 0, 0, 0], atol=1e-9)
    assert not scorer.predict(users, users).any()


def in_sittings(mood):
    """Return ratings given in three sittings a user, each with a mood of this deviation."""
    data, rng = plant(200, 100, 6000).dataset(), np.random.default_rng(0)
    sitting = 3 * data.ratings.users + rng.integers(3, size=len(data.ratings))
    times = rng.uniform(0, 1e8, 600)[sitting] + rng.uniform(0, 60, len(sitting))
    values = data.ratings.values + rng.normal(0, mood, 600)[sitting]
    return data.with_ratings(replace(data.ratings, values=values, times=times))


def fit(data, sittings):
    return fit_scorer(Recipe("test", (Member.of("als-bias", {}),), Blend(sittings=sittings)), data, Run())


def test_sittings_help_among_known_ratings_and_do_the_future_no_harm():
    data = in_sittings(mood=0.6)
    train, test = Folds(data, 10, "random", seed=0)[0]
    times = np.where(np.arange(len(train.ratings)) % 20, train.ratings.times, np.nan)
    train = train.with_ratings(replace(train.ratings, times=times))
    assert rmse(fit(train, True), test, data.scale) < 0.93 * rmse(fit(train, False), test, data.scale)
    past, future = Folds(data, 2, "time", seed=0)[-1]
    assert rmse(fit(past, True), future, data.scale) < 1.001 * rmse(fit(past, False), future, data.scale)


def test_times_that_tell_nothing_are_left_out():
    assert type(fit(in_sittings(mood=0), True)) is FactorScorer
