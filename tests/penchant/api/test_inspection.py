from collections import Counter

import pytest

from tests.serving import PLANTED, Worker, problem

EVENTS = PLANTED.ratings.events


def test_an_empty_store_has_an_overview_but_no_map(settings):
    with Worker(settings) as api:
        overview = api.read("admin/overview")
        assert (overview["ratings"], overview["spread"], overview["changes_since_training"]) == (0, [], None)
        assert api.read("admin/users") == {"users": []}
        assert api.read("admin/scale") == {"low": 1, "high": 5}
        assert "train" in problem(api.get("/v1/admin/map"), 503)


def test_the_overview_follows_new_ratings(api):
    before = api.read("admin/overview")
    assert (before["ratings"], before["users"], before["items"]) == (len(EVENTS), 60, 40)
    assert {bar["rating"]: bar["count"] for bar in before["spread"]} == Counter(EVENTS.values.tolist())
    assert (before["changes_since_training"], before["live_accuracy"]) == (0, [])

    predicted = api.read("predictions", user="newcomer", item="1")["rating"]
    api.write("ratings", {"user": "newcomer", "item": "1", "rating": 1})
    after = api.read("admin/overview")
    assert (after["ratings"], after["users"], after["changes_since_training"]) == (len(EVENTS) + 1, 61, 1)
    (hour,) = after["live_accuracy"]
    assert (hour["version"], hour["ratings"], hour["rmse"]) == ("v1", 1, pytest.approx(predicted - 1, abs=0.01))


def test_users_are_found_by_the_start_of_their_id(unchanged_api):
    assert unchanged_api.read("admin/users", prefix="5", n=3) == {"users": ["5", "50", "51"]}
    assert unchanged_api.read("admin/users", prefix="%") == {"users": []}


def test_a_summary_orders_and_titles_a_users_ratings(api):
    rows = [("1", 2, 300), ("2", 5, 100), ("3", 5, 200), ("untitled", 1, 50)]
    api.write("ratings", [{"user": "a/b", "item": item, "rating": rating, "time": time} for item, rating, time in rows])
    api.write("interactions", {"user": "a/b", "item": "4"})

    def first(order):
        return [each["item"] for each in api.read("admin/user-summary", user="a/b", order=order, n=3)["ratings"]]

    assert (first("highest"), first("lowest"), first("latest")) == (
        ["3", "2", "1"],
        ["untitled", "1", "3"],
        ["1", "3", "2"],
    )
    summary = api.read("admin/user-summary", user="a/b", order="lowest", n=2)
    assert (summary["rating_count"], summary["interaction_count"]) == (4, 1)
    assert [each["title"] for each in summary["ratings"]] == [None, PLANTED.items[0].title]
    assert api.read("admin/user-summary", user="nobody")["ratings"] == []


def test_the_map_lists_the_best_known_first_and_an_item_has_one_place(unchanged_api):
    whole = unchanged_api.read("admin/map")["items"]
    counts = Counter(str(item + 1) for item in EVENTS.items.tolist())
    assert {each["item"]: each["users"] for each in whole} == counts
    assert [each["users"] for each in whole] == sorted(counts.values(), reverse=True)
    assert len({(each["x"], each["y"]) for each in whole}) == len(whole)

    part = unchanged_api.read("admin/map", n=2, item=[whole[-1]["item"], whole[0]["item"], "unknown"])["items"]
    assert part == [pytest.approx(each) for each in (*whole[:2], whole[-1])]
    assert unchanged_api.read("admin/map", n=0)["items"] == []


def test_hiding_an_item_takes_it_off_the_map_and_moves_no_other(api):
    first, *others = api.read("admin/map")["items"]
    api.write("items", [{"item": first["item"], "hidden": True}, {"item": "added", "title": "Added"}])
    assert api.read("admin/map", item="added")["items"] == [pytest.approx(each) for each in others]
