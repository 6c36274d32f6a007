import threading

import numpy as np
import pytest
import sqlalchemy as sa

from penchant.artifacts import Artifacts
from tests.serving import PLANTED, Worker, problem

ITEMS = {item.id: item for item in PLANTED.items}


@pytest.fixture
def api(unchanged_api):
    return unchanged_api


def test_served_ratings_are_the_scorers(api, trained_home):
    store = api.service.store
    artifact = Artifacts(trained_home / "artifacts").load(store.versions.active().artifact, store.identity, 10**9)
    model, items = artifact.recommender, list(ITEMS)
    expected = model.scorer.predict(model.user_ids.find_all(["3"] * len(items)), model.item_ids.find_all(items))

    served = [api.read("predictions", user=3, item=item)["rating"] for item in items]

    np.testing.assert_allclose(served, model.scale.clip(expected), atol=1e-5)


def test_a_batch_answers_as_single_requests_do_and_names_each_basis(api):
    pairs = [{"user": user, "item": item} for user in (1, "stranger") for item in ("2", "unheard of")]

    batch = api.write("predictions", {"pairs": pairs})["predictions"]

    assert [each["basis"] for each in batch] == ["personal", "new_item", "new_user", "new_user_and_item"]
    for pair, answer in zip(pairs, batch, strict=True):
        alone = api.read("predictions", **pair)
        assert answer["interval"][0] <= answer["rating"] <= answer["interval"][1]
        assert answer.pop("interval") == pytest.approx(alone.pop("interval"), abs=1e-5)
        assert answer == pytest.approx(alone, abs=1e-5)


@pytest.mark.parametrize("count", [0, 10_000])
def test_batches_may_be_empty_or_full(api, count):
    pairs = [{"user": row % 70, "item": row % 50, "time": "2021-01-01"} for row in range(count)]
    answers = api.write("predictions", {"pairs": pairs})["predictions"]
    assert [(each["user"], each["item"]) for each in answers] == [(str(p["user"]), str(p["item"])) for p in pairs]


def test_a_list_has_titles_falling_scores_and_the_predicted_ratings(api):
    answer = api.read("recommendations", user=9)
    items = answer.pop("items")

    assert answer == {"user": "9", "basis": "personal", "model": "v1"}
    assert len(items) == 10
    assert [each["score"] for each in items] == sorted((each["score"] for each in items), reverse=True)
    for each in items:
        assert each["title"] == ITEMS[each["item"]].title
        assert each["rating"] == pytest.approx(api.read("predictions", user=9, item=each["item"])["rating"], abs=1e-5)


def test_pages_join_into_the_whole_list(api):
    pages = [item for offset in range(0, 42, 7) for item in api.top(9, n=7, offset=offset)]
    assert pages == api.top(9, n=1000)
    assert set(pages) == ITEMS.keys() - api.rated_by(9)
    assert set(api.top(9, n=1000, include_seen=True)) == ITEMS.keys()


def test_filters_and_exclusions_apply_before_the_cut(api):
    wanted = [
        item
        for item in api.top("stranger", n=1000)
        if ITEMS[item].attributes["genres"][0] in ("Comedy", "Drama") and ITEMS[item].attributes["year"] >= 1985
    ]
    filters = ["genres:Comedy", "year:1985..", "genres:Drama"]
    assert api.top("stranger", n=3, filter=filters, exclude=[wanted[0], "unheard of"]) == wanted[1:4]


def test_an_unknown_filter_attribute_lists_the_known_ones(api):
    detail = problem(api.get("/v1/recommendations?user=1&filter=genre:Drama"), 422)
    assert detail == "filter: no item has the attribute 'genre'; the known attributes are: genres, year"


def test_candidates_are_reranked_without_the_unknown_and_the_repeated(api):
    whole = api.top(9, n=1000)
    candidates = [whole[5], "unheard of", whole[1], whole[5], whole[3]]
    answer = api.write("recommendations", {"user": 9, "candidates": candidates})
    assert [each["item"] for each in answer["items"]] == [whole[1], whole[3], whole[5]]
    assert api.write("recommendations", {"user": 9, "candidates": []})["items"] == []


def test_a_visitor_is_personal_and_leaves_nothing_stored(api):
    position, ratings = api.service.store.position(), [{"item": item, "rating": 5} for item in (1, 9, 9, "unheard of")]

    answer = api.write("recommendations", {"ratings": ratings, "n": 1000})

    assert (answer["user"], answer["basis"]) == (None, "personal")
    assert {each["item"] for each in answer["items"]} == ITEMS.keys() - {"1", "9"}
    assert api.write("recommendations", {})["basis"] == "new_user"
    assert api.service.store.position() == position


def test_explanations_name_the_users_own_items(api):
    reasons = [why for each in api.read("recommendations", user=9, explain=True)["items"] for why in each["because"]]
    assert reasons
    assert {why["item"] for why in reasons} <= api.rated_by(9)


def test_similar_items_leave_out_the_item_itself_and_obey_filters(api):
    similar = {each["item"] for each in api.read("similar-items", item=2, n=1000, filter="genres:Comedy")["items"]}
    assert similar == {name for name, item in ITEMS.items() if item.attributes["genres"] == ["Comedy"]} - {"2"}
    assert api.read("similar-items", item="unheard of")["basis"] == "new_item"


def test_ordinary_reads_use_no_sql(api):
    engine, threads = api.service.store.database.engine, set()

    def note(*_):
        threads.add(threading.current_thread().name)

    sa.event.listen(engine, "checkout", note)
    api.read("predictions", user=1, item=2)
    api.write("predictions", {"pairs": [{"user": "stranger", "item": 2}]})
    api.top(1, filter="genres:Crime", explain=True)
    api.read("similar-items", item=2)
    sa.event.remove(engine, "checkout", note)

    assert threads <= {"catch_up", "refresh"}


def test_with_no_model_writes_work_and_reads_say_what_to_do(settings):
    with Worker(settings) as empty:
        assert empty.write("ratings", {"user": 1, "item": 1, "rating": 3}) == {"stored": 1}
        assert empty.get("/healthz").status_code == 200
        for path in ("/readyz", "/v1/predictions?user=1&item=1", "/v1/recommendations?user=1"):
            assert "penchant train" in problem(empty.get(path), 503)
