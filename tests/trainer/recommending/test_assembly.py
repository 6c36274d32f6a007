from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from penchant.artifacts.codec import decode, encode
from penchant.domain.dataset import Dataset
from penchant.domain.events import Table
from penchant.domain.scale import DEFAULT_SCALE, Scale
from penchant.scoring.history import History
from penchant_trainer.fitting import is_finite
from penchant_trainer.recommending import assembly, ranking_report
from penchant_trainer.recommending.parts import Mix
from penchant_trainer.run import Run
from penchant_trainer.splits import held_out_rows
from penchant_trainer.synthetic import plant
from tests.datasets import dataset, table
from tests.recommenders import fit, numbers, planted, planted_recommender, planted_split

SMALL = plant(80, 40, 1200).ratings


def rescaled(low, high):
    values = low + (SMALL.events.values - 1) / 4 * (high - low)
    return Dataset.assemble(replace(SMALL, events=replace(SMALL.events, values=values)), Scale(low, high))


def held_out_interaction():
    row = np.flatnonzero(held_out_rows(data := rescaled(1, 5), data.ratings))[0]
    return table([(data.user_ids[data.ratings.users[row]], data.item_ids[data.ratings.items[row]], 1)])


ODD = {
    "one rating": lambda: dataset([("a", "x", 3)]),
    "one user": lambda: dataset([("a", item, item % 5 + 1) for item in range(50)]),
    "one item": lambda: dataset([(user, "x", user % 5 + 1) for user in range(50)]),
    "nothing shared": lambda: dataset([(user, user, user % 5 + 1) for user in range(50)]),
    "everything rated": lambda: dataset([(user, item, 5) for user in range(40) for item in range(12)]),
    "one held-out interaction": lambda: Dataset.assemble(Table.empty(), DEFAULT_SCALE, held_out_interaction()),
    "no width": lambda: rescaled(7, 7),
    "negative": lambda: rescaled(-10, -2),
    "huge": lambda: rescaled(0, 1e12),
    "tiny": lambda: rescaled(0, 1e-9),
    "weightless interactions": lambda: Dataset.assemble(
        Table.empty(), DEFAULT_SCALE, replace(SMALL, events=replace(SMALL.events, values=0 * SMALL.events.values))
    ),
}


def arrays_of(recommender):
    arrays = []
    return encode(recommender, lambda array: arrays.append(array) or str(len(arrays) - 1)), arrays


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ODD)
def test_odd_data_gives_a_sound_recommender(name):
    data = ODD[name]()
    recommender = fit(data)[0].with_items([{"colour": "red"}])
    everything = np.arange(recommender.item_count, dtype=np.int32)
    visitor = recommender.profile(-1, History(numbers(0), np.array([data.scale.high], float)))

    assert is_finite(recommender)
    for profile in (recommender.trained_profile(0), recommender.trained_profile(-1), visitor):
        items, scores = recommender.top(profile, 1000, include_seen=True)
        assert sorted(items) == everything.tolist()
        assert np.isfinite(scores).all()
        assert len(recommender.explain(profile, items)) == len(items)
        rating, low, high = recommender.predict(profile, 0)
        assert data.scale.low <= low <= rating <= high <= data.scale.high
    assert np.isfinite(recommender.similar(0, 5).scores).all()


def test_lists_do_not_depend_on_the_scale():
    usual, huge = (fit(rescaled(*ends), "als-bias")[0] for ends in ((1, 5), (-1e9, 1e9)))
    shared = [np.isin(*(each.top(each.trained_profile(user), 5).items for each in (usual, huge))) for user in range(80)]
    assert np.mean(shared) > 0.95


def test_it_ranks_far_better_than_popularity():
    report = ranking_report(planted_recommender(), *planted_split(), Run())

    assert report.ndcg > 1.5 * report.popularity.ndcg
    assert report.recall > 1.5 * report.popularity.recall
    assert report.coverage > report.popularity.coverage


def test_tuning_recovers_from_weights_that_do_not_suit_the_data(monkeypatch):
    monkeypatch.setattr(assembly, "_Choices", partial(assembly._Choices, mix=Mix(popularity=20)))
    tuned = fit(planted_split()[0])[0]
    monkeypatch.setattr(assembly, "ENOUGH_TO_TUNE", np.inf)
    untuned = fit(planted_split()[0])[0]

    with_tuning, without = (ranking_report(each, *planted_split(), Run()) for each in (tuned, untuned))

    assert with_tuning.ndcg > 1.3 * without.ndcg


def test_interactions_alone_give_personal_lists():
    recommender, report = fit(Dataset.assemble(Table.empty(), DEFAULT_SCALE, planted().ratings))

    assert report.ndcg > 1.3 * report.popularity.ndcg
    assert recommender.trained_profile(0).known
    assert recommender.knows_item(0)


def test_a_view_of_each_rated_item_does_not_give_the_held_out_ones_away():
    ratings = planted().ratings
    alone, viewed = (fit(Dataset.assemble(ratings, DEFAULT_SCALE, views))[1] for views in (None, ratings))
    assert viewed.ndcg == pytest.approx(alone.ndcg, rel=0.1)


def test_the_result_does_not_depend_on_the_threads():
    expected, found = (
        arrays_of(each) for each in (planted_recommender(), fit(planted_split()[0], run=Run(threads=2))[0])
    )

    assert found[0] == expected[0]
    for ours, theirs in zip(found[1], expected[1], strict=True):
        np.testing.assert_array_equal(ours, theirs)


def test_a_stored_recommender_answers_alike():
    original = planted_recommender()
    document, arrays = arrays_of(original)

    loaded = decode(document, lambda name: arrays[int(name)])

    for answer in (lambda r: r.top(r.trained_profile(2), 9), lambda r: r.predict(r.trained_profile(2), 9)):
        np.testing.assert_array_equal(answer(loaded), answer(original))


def test_progress_only_moves_forward():
    shares = []
    fit_run = Run(watcher=lambda stage, done: shares.append(done))
    data = planted_split()[0]
    scorer = planted_recommender().scorer

    assembly.fit_recommender(data, scorer, assembly.HeldOut(data, planted_split()[1], scorer), fit_run)

    assert (np.diff(shares) > -1e-9).all()
    assert shares[-1] == pytest.approx(1)
