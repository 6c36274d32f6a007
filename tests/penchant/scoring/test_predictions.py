"""Ratings and intervals, for users as trained and as they have changed."""

import numpy as np
import pytest

from penchant.scoring.history import History
from penchant_trainer.metrics import predictions, root_mean_square
from tests.recommenders import fit, history_of, numbers, planted, planted_recommender, planted_split

EVERY_ITEM = np.arange(240, dtype=np.int32)


def with_rating(history, item, rating):
    return history._replace(rated=np.append(history.rated, np.int32(item)), ratings=np.append(history.ratings, rating))


def error_with(recommender, profiles, test):
    """The RMSE on the test ratings of these users, who are the keys of `profiles`."""
    users = np.array(sorted(profiles))
    test = test.take(np.isin(test.users, users))
    owners = (len(recommender.user_ids) + np.searchsorted(users, test.users)).astype(np.int32)
    ratings = recommender.predict_all(owners, test.items, None, [profiles[user] for user in users])[0]
    return root_mean_square(ratings - test.values)


def test_an_unchanged_user_gets_exactly_the_scorers_rating():
    recommender, (data, test) = planted_recommender(), planted_split()
    expected = predictions(recommender.scorer, test, data.scale)
    own = test.users == 4
    shuffled = history_of(data, 4)
    shuffled = shuffled._replace(rated=shuffled.rated[::-1], ratings=shuffled.ratings[::-1])

    np.testing.assert_array_equal(recommender.predict_all(test.users, test.items)[0], expected)
    for profile in (recommender.trained_profile(4), recommender.profile(4, shuffled)):
        np.testing.assert_array_equal(recommender.ratings(profile, test.items[own]), expected[own])


def test_rebuilding_an_unchanged_user_gives_their_trained_list_and_intervals():
    recommender = planted_recommender()
    trained, rebuilt = recommender.trained_profile(4), recommender.profile(4, history_of(planted_split()[0], 4))

    np.testing.assert_allclose(recommender.top(rebuilt, 20), recommender.top(trained, 20), rtol=1e-3)
    np.testing.assert_allclose(recommender.predict(rebuilt, 9), recommender.predict(trained, 9), rtol=1e-5)


def test_a_batch_agrees_with_single_predictions():
    recommender = planted_recommender().with_items([{"genres": ["Drama"]}, {}])
    changed = [recommender.profile(user, History(numbers(1, 240), np.array([5.0, 2.0]))) for user in (-1, 3)]
    whose = {user: recommender.trained_profile(user) for user in (-1, 0, 599)} | {600: changed[0], 601: changed[1]}
    pairs = np.random.default_rng(0).permutation([(user, item) for user in whose for item in (-1, 0, 239, 240, 241)])

    batch = recommender.predict_all(*pairs.T.astype(np.int32, order="C"), None, changed)

    singly = [recommender.predict(whose[user], item) for user, item in pairs.tolist()]
    np.testing.assert_allclose(batch.T, singly, rtol=1e-6)
    ratings, lows, highs = batch
    assert ((lows >= 1) & (lows <= ratings) & (ratings <= highs) & (highs <= 5)).all()


@pytest.mark.parametrize("user", [-1, 8])
def test_a_new_rating_pulls_the_prediction_its_way(user):
    recommender = planted_recommender()
    history = history_of(planted_split()[0], user) if user >= 0 else History()
    item = np.setdiff1d(EVERY_ITEM, history.rated)[0]

    low, before, high = (
        recommender.predict(recommender.profile(user, each), item)[0]
        for each in (with_rating(history, item, 1), history, with_rating(history, item, 5))
    )

    assert low < before < high


def test_deleting_or_lowering_a_high_rating_lowers_the_prediction():
    recommender, history = planted_recommender(), history_of(planted_split()[0], 0)
    best = np.argmax(history.ratings - recommender.ratings(recommender.trained_profile(0), history.rated))
    item = history.rated[best]
    deleted = history._replace(rated=np.delete(history.rated, best), ratings=np.delete(history.ratings, best))

    lowered, without, before = (
        recommender.predict(recommender.profile(0, each), item)[0]
        for each in (with_rating(deleted, item, 1), deleted, history)
    )

    assert lowered < without < before


def test_a_user_who_deletes_everything_is_a_stranger():
    recommender = planted_recommender()
    emptied, stranger = recommender.profile(0, History()), recommender.trained_profile(-1)

    assert not emptied.known
    np.testing.assert_array_equal(recommender.ratings(emptied, EVERY_ITEM), recommender.ratings(stranger, EVERY_ITEM))
    np.testing.assert_array_equal(recommender.top(emptied, 10), recommender.top(stranger, 10))


def test_an_interaction_changes_predictions():
    recommender, history = planted_recommender(), history_of(planted_split()[0], 8)
    touched = history._replace(touched=np.setdiff1d(EVERY_ITEM, history.rated)[:1], weights=np.ones(1))

    before, after = (recommender.ratings(recommender.profile(8, each), EVERY_ITEM) for each in (history, touched))

    assert 0 < np.abs(after - before).max() < 0.3


@pytest.mark.parametrize("model", ["gibbs", "item-knn"])
def test_new_users_are_predicted_nearly_as_well_as_after_a_retrain(model):
    data, test = planted_split()
    new = np.arange(0, 600, 6)
    retrained = fit(data, model)[0]
    recommender = fit(data.with_ratings(data.ratings.take(~np.isin(data.ratings.users, new))), model)[0]

    folded = error_with(recommender, {user: recommender.profile(-1, history_of(data, user)) for user in new}, test)

    unfolded = error_with(recommender, dict.fromkeys(new, recommender.trained_profile(-1)), test)
    full = error_with(retrained, {user: retrained.trained_profile(user) for user in new}, test)
    assert folded - full < 0.1 * (unfolded - full)


def test_known_users_gain_from_one_more_rating():
    recommender, (data, test) = planted_recommender(), planted_split()
    users, firsts = np.unique(test.users, return_index=True)
    rest = test.take(np.delete(np.arange(len(test)), firsts))
    changed = {
        user: recommender.profile(user, with_rating(history_of(data, user), test.items[row], test.values[row]))
        for user, row in zip(users, firsts, strict=True)
    }

    before = error_with(recommender, {user: recommender.trained_profile(user) for user in users}, rest)

    assert error_with(recommender, changed, rest) < before


def test_added_items_are_predicted_from_their_attributes():
    data, test = planted_split()
    recommender = planted_recommender().with_items(
        [planted().items[int(item) - 1].attributes for item in data.item_ids]
    )

    described, unknown = (
        root_mean_square(recommender.predict_all(test.users, items)[0] - test.values)
        for items in (test.items + 240, np.full_like(test.items, -1))
    )

    assert described < unknown - 0.05


@pytest.mark.parametrize("unknown", ["nothing", "user", "item"])
def test_intervals_hold_nine_ratings_in_ten(unknown):
    test = planted_split()[1]
    users, items = (
        np.full_like(side, -1) if name == unknown else side
        for name, side in (("user", test.users), ("item", test.items))
    )

    _, lows, highs = planted_recommender().predict_all(users, items)

    assert 0.87 < np.mean((lows <= test.values) & (test.values <= highs)) < 0.93


def test_intervals_are_wider_for_the_little_known_and_the_erratic():
    recommender, data = planted_recommender(), planted_split()[0]
    history = history_of(data, 0)
    erratic = history._replace(ratings=np.random.default_rng(0).choice([1.0, 5.0], len(history.rated)))

    def width(profile, items=EVERY_ITEM):
        _, lows, highs = recommender.predict_all(np.full_like(items, 600), items, None, [profile])
        return np.mean(highs - lows)

    steady = recommender.trained_profile(0)
    assert width(steady) < width(recommender.trained_profile(-1))
    assert width(steady) < width(recommender.profile(0, erratic))
    assert width(steady) < width(steady, numbers(-1))
