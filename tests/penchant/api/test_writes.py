import asyncio
import math
import time

import pytest

from penchant.domain.errors import InputError
from penchant.domain.records import Event
from penchant.service.writes import Write
from tests.serving import problem


def test_a_rating_shows_in_the_very_next_read_and_deleting_it_undoes_that(api):
    before = api.read("recommendations", user=9)["items"]
    best, other = before[0]["item"], before[1]

    api.write("ratings", {"user": 9, "item": best, "rating": 1})
    assert best not in api.top(9, n=1000)
    assert api.read("predictions", user=9, item=other["item"])["rating"] != other["rating"]

    api.remove("ratings", user=9, item=best)
    assert api.top(9) == [each["item"] for each in before]
    assert api.read("predictions", user=9, item=other["item"])["rating"] == pytest.approx(other["rating"], abs=1e-5)


@pytest.mark.parametrize(("path", "rest"), [("ratings", {"rating": 5}), ("interactions", {})])
def test_a_new_user_is_personal_from_their_first_event(api, path, rest):
    assert api.read("recommendations", user="new")["basis"] == "new_user"
    api.write(path, {"user": "new", "item": 1, **rest})
    assert api.read("recommendations", user="new")["basis"] == "personal"
    assert api.write("predictions", {"pairs": [{"user": "new", "item": 2}]})["predictions"][0]["basis"] == "personal"
    assert "1" not in api.top("new", n=1000)


def test_interactions_add_up_unless_they_repeat_a_time(api):
    timed, untimed = {"user": "new", "item": 1, "time": 100}, {"user": "new", "item": 2}
    api.write("interactions", [timed, timed, untimed, untimed])
    assert sorted(event.item for event in api.service.store.users.history("new").interactions) == ["1", "2", "2"]


def test_ids_are_trimmed_opaque_text(api):
    names = ["007", 7, "a/b", "..", "é ü&=+%", "x" * 256]
    api.write("ratings", [{"user": " new ", "item": name, "rating": 3} for name in names])
    assert api.rated_by("new ") == set(map(str, names))
    assert [api.read("predictions", user=name, item=1)["user"] for name in names] == list(map(str, names))


def test_times_are_seconds_or_iso_and_default_to_now(api):
    times = [1_600_000_000.5, "2020-09-13T12:26:40Z", "2020-09-13T14:26:40+02:00", "2020-09-13 12:26:40", 0, None]
    api.write("ratings", [{"user": "new", "item": row, "rating": 3, "time": when} for row, when in enumerate(times)])
    *given, default = (each["time"] for each in api.read("ratings", user="new")["ratings"])
    assert given == [1_600_000_000.5, 1.6e9, 1.6e9, 1.6e9, 0]
    assert default == pytest.approx(time.time(), abs=60)


def test_a_full_batch_is_stored_and_comes_back_in_pages(api):
    ratings = [{"user": "new", "item": f"{row:05}", "rating": 1 + row % 5} for row in range(10_000)]
    assert api.write("ratings", ratings) == {"stored": 10_000}

    first = api.read("ratings", user="new", limit=5000)
    second = api.read("ratings", user="new", limit=5000, after=first["next"])

    assert [each["item"] for each in first["ratings"] + second["ratings"]] == [each["item"] for each in ratings]
    assert second["next"] is None


def test_a_batch_with_one_rating_off_the_scale_stores_nothing(api):
    ratings = [{"user": "new", "item": row, "rating": rating} for row, rating in enumerate([3, 4, 55])]
    assert problem(api.post("/v1/ratings", json=ratings), 422).startswith("[2].rating: 55.0 is not on")
    assert api.rated_by("new") == set()


def test_concurrent_writes_share_a_commit_and_a_bad_one_fails_alone(api, monkeypatch):
    store, begun = api.service.store, []
    begin = store.transaction
    monkeypatch.setattr(store, "transaction", lambda: begun.append(1) or begin())
    writes = [Write.rate([Event("new", str(row), rating, None)]) for row, rating in enumerate([3, 99, 4])]

    async def together():
        return await asyncio.gather(*map(api.service.writer.submit, writes), return_exceptions=True)

    outcomes = api.portal.call(together)

    assert [type(outcome) for outcome in outcomes] == [type(None), InputError, type(None)]
    assert len(begun) == 1
    assert api.rated_by("new") == {"0", "2"}
    assert api.read("admin/models")["models"][0]["live_ratings"] == 2


def test_writes_that_come_in_successive_turns_of_the_loop_share_a_commit(api, monkeypatch):
    monkeypatch.setattr("penchant.service.writes.GATHER_SECONDS", 60)
    groups, commit = [], api.service.writer.commit
    monkeypatch.setattr(api.service.writer, "commit", lambda group: groups.append(len(group)) or commit(group))

    async def trickle():
        async with asyncio.TaskGroup() as tasks:
            for item in "abcdef":
                tasks.create_task(api.service.writer.submit(Write.rate([Event("new", item, 3, None)])))
                await asyncio.sleep(0)

    api.portal.call(trickle)

    assert groups == [6]


def test_live_accuracy_scores_each_rating_against_the_prediction_before_it(api):
    errors = []
    for user, item, rating in [(9, 1, 1), (9, 2, 5), ("new", 1, 5), ("new", 3, 2)]:
        errors.append(api.read("predictions", user=user, item=item)["rating"] - rating)
        api.write("ratings", {"user": user, "item": item, "rating": rating})

    version = api.read("admin/models")["models"][0]

    assert version["live_ratings"] == 4
    assert version["live_rmse"] == pytest.approx(math.hypot(*errors) / 2, abs=1e-5)


def test_item_fields_merge_and_null_removes(api):
    attributes = {"colour": "red", "price": 5, "tags": ["a", 1], "stocked": True}
    api.write("items", {"item": "lamp", "title": " Señor Lamp ", "hidden": True, "attributes": attributes})
    api.write("items", [{"item": "lamp", "attributes": {"colour": None, "price": 6}}])

    stored = {"price": 6, "tags": ["a", "1"], "stocked": "true"}
    assert api.read("items", item="lamp") == {
        "item": "lamp",
        "title": "Señor Lamp",
        "hidden": True,
        "attributes": stored,
    }
    assert [each["item"] for each in api.read("items", search="senor")["items"]] == ["lamp"]
    api.write("items", {"item": "lamp", "title": None})
    assert api.read("items", item="lamp")["title"] is None
    problem(api.get("/v1/items?item=sofa"), 404)


def test_hiding_and_attributes_take_effect_at_once(api):
    first, second = api.top("stranger", n=2, filter="genres:Comedy")
    api.write("items", [{"item": first, "hidden": True}, {"item": second, "attributes": {"genres": ["Opera"]}}])
    assert {first, second}.isdisjoint(api.top("stranger", filter="genres:Comedy"))
    assert api.top("stranger", filter="genres:Opera") == [second]

    api.write("items", {"item": first, "hidden": False})
    assert api.top("stranger", n=1, filter="genres:Comedy") == [first]


def test_a_new_item_is_recommended_but_not_to_one_who_rated_it_before_it_was_described(api):
    api.write("ratings", {"user": 9, "item": "lamp", "rating": 5})
    api.top(9)

    api.write("items", {"item": "lamp", "title": "Lamp", "attributes": {"genres": ["Comedy"]}})

    assert "lamp" in api.top(8, n=1000, filter="genres:Comedy")
    assert "lamp" not in api.top(9, n=1000)
    assert api.read("predictions", user=8, item="lamp")["basis"] == "new_item"


def test_a_forgotten_user_is_a_stranger(api):
    api.write("users", {"user": 9, "attributes": {"age": 31}})
    assert api.read("users", user=9)["attributes"]["age"] == 31

    api.remove("users", user=9)

    assert api.read("recommendations", user=9) == api.read("recommendations", user="stranger") | {"user": "9"}
    assert api.rated_by(9) == set()
    problem(api.get("/v1/users?user=9"), 404)


def test_a_new_item_is_predicted_from_its_current_attributes(api):
    def describe(**genres):
        api.write("items", [{"item": item, "attributes": {"genres": [genre]}} for item, genre in genres.items()])
        return [api.read("predictions", user=9, item=item)["rating"] for item in ("lamp", "sofa")]

    comedy, drama = describe(lamp="Comedy", sofa="Drama")

    assert comedy != drama
    assert describe(rug="Crime", lamp="Drama") == pytest.approx([drama, drama])
