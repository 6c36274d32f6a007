"""The pipeline and the job worker on a real store."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from penchant.artifacts import open_artifacts
from penchant.domain.records import Event
from penchant.domain.scale import DEFAULT_SCALE, infer_scale
from penchant_trainer import pipeline
from penchant_trainer.recipe import Member, Recipe, load_recipe
from penchant_trainer.run import Run
from penchant_trainer.schedule import RETRY_SECONDS, Schedule
from penchant_trainer.synthetic import plant
from penchant_trainer.worker import Worker, trainer_name
from tests.datasets import table
from tests.processes import eventually

QUICK = Recipe.of(Member.of("als-bias", {"rank": 4}))
RATINGS = plant(200, 80, 6400).ratings


@pytest.fixture
def artifacts(settings):
    return open_artifacts(settings)


@pytest.fixture
def trained(store, artifacts):
    store.imports.ratings(RATINGS, DEFAULT_SCALE)
    pipeline.train(store, artifacts, QUICK, Run())


def finish(store, settings, recipe):
    job = store.jobs.enqueue(recipe.document())
    assert Worker(store, settings, "trainer").step()
    return store.jobs.get(job.job)


def rate(store, count):
    with store.transaction() as write:
        write.rate([Event(f"new {time.time_ns()}", str(item), 3, None) for item in range(count)])


@pytest.mark.parametrize(
    "values",
    [[4], [5, 3, 4, 1, 2], [0, 0, 0, 0, 0], [-9, 9, -1, 0, 2], [0.25, 3.7, 1, 2, 2], [0, 1] * 40, [42] * 80],
    ids=["one", "five", "zero", "negative", "fractional", "two-valued", "all-equal"],
)
def test_any_ratings_train_and_predict_on_their_scale(store, artifacts, values):
    scale = infer_scale(np.array(values, float))
    store.imports.ratings(table([(n // 3, n % 7, value) for n, value in enumerate(values)]), scale)
    version = pipeline.train(store, artifacts, load_recipe("default"), Run())
    recommender = artifacts.load(version.artifact, store.identity, store.position()).recommender
    for user in (0, -1):
        rating, low, high = recommender.predict(recommender.trained_profile(user), 0, time.time())
        assert scale.low <= low <= rating <= high <= scale.high


@pytest.mark.usefixtures("trained")
def test_a_job_publishes_and_activates(store, settings):
    job = finish(store, settings, QUICK)
    assert (job.state, job.version, job.progress) == ("succeeded", "v2", 1)
    assert store.versions.active().version == "v2"


@pytest.mark.usefixtures("trained")
def test_a_fit_that_diverges_fails_its_job_and_leaves_the_model(store, settings, artifacts):
    job = finish(store, settings, Recipe.of(Member.of("funk-svd", {"learning_rate": 1})))
    assert (job.state, "diverged" in job.error) == ("failed", True)
    assert (store.versions.active().version, len(artifacts.names())) == ("v1", 1)


@pytest.mark.usefixtures("trained")
def test_a_model_of_scrambled_ratings_is_rejected_unless_an_operator_trains_it(store, settings, artifacts):
    scrambled = replace(RATINGS.events, values=np.random.default_rng(0).permutation(RATINGS.events.values))
    store.imports.ratings(replace(RATINGS, events=scrambled), DEFAULT_SCALE)
    job = finish(store, settings, QUICK)
    assert (job.state, "was expected" in job.error) == ("rejected", True)
    assert [version.state for version in store.versions.all()] == ["rejected", "active"]
    assert pipeline.train(store, artifacts, QUICK, Run()).active


@pytest.mark.usefixtures("trained")
def test_a_cancelled_job_stops_at_once_and_stores_nothing(store, settings, artifacts):
    with ThreadPoolExecutor(1) as pool:
        endless = pool.submit(finish, store, settings, Recipe.of(*[Member.of("als", {"iterations": 10_000})] * 100))
        eventually(lambda: any(job.stage for job in store.jobs.recent()))
        store.jobs.cancel(1)
        assert endless.result().state == "cancelled"
    assert len(artifacts.names()) == len(store.versions.all()) == 1


@pytest.mark.usefixtures("trained")
def test_only_the_last_five_artifacts_stay(store, artifacts):
    for _ in range(5):
        pipeline.train(store, artifacts, QUICK, Run())
    assert artifacts.names() == sorted(version.artifact for version in store.versions.all())
    assert len(artifacts.names()) == 5


@pytest.mark.usefixtures("trained")
def test_enough_changes_retrain_with_the_active_recipe(store, settings):
    worker = Worker(store, settings.model_copy(update={"retrain_after": 10}), "trainer")
    rate(store, 9)
    assert not worker.step()
    rate(store, 1)
    assert [worker.step(), worker.step()] == [True, False]
    assert (store.versions.active().version, store.versions.active().recipe) == ("v2", "als-bias")


@pytest.mark.usefixtures("trained")
def test_the_period_retrains_only_after_a_change_and_not_right_after_a_failure(store):
    now = time.time()
    assert not Schedule(60, 0).is_due(store, now + 61)
    rate(store, 1)
    assert [Schedule(every, 0).is_due(store, now + 61) for every in (60, 600, 0)] == [True, False, False]
    store.jobs.enqueue(QUICK.document())
    store.jobs.fail(store.jobs.claim("trainer"), "no luck")
    assert [Schedule(60, 0).is_due(store, now + wait) for wait in (61, RETRY_SECONDS + 61)] == [False, True]


def test_living_trainers_have_distinct_names_and_a_freed_one_is_reused(tmp_path):
    with trainer_name(tmp_path) as first, trainer_name(tmp_path) as second:
        assert first != second
    with trainer_name(tmp_path) as again:
        assert again == first
