"""Several workers on one store, and a store that fails."""

import random

import pytest

from penchant.service import people
from penchant.settings import Settings
from tests.processes import eventually
from tests.serving import PLANTED, Worker, database_down, fill, problem, train


def test_every_change_reaches_another_worker_by_itself(database_url):
    settings = Settings()
    fill(settings)
    train(settings)
    with Worker(settings) as one, Worker(settings) as other:
        rated, hidden = other.top(9, n=2)

        one.write("ratings", {"user": 9, "item": rated, "rating": 3})
        one.write("items", {"item": hidden, "hidden": True})
        one.remove("users", user=8)

        eventually(lambda: other.read("recommendations", user=8)["basis"] == "new_user")
        eventually(lambda: other.top(9) == one.top(9))
        assert {rated, hidden}.isdisjoint(other.top(9, n=1000))
        train(settings)
        eventually(lambda: other.read("recommendations", user=9)["model"] == "v2")


def test_with_the_database_down_memory_answers_what_it_can_and_all_recovers(api):
    api.write("ratings", [{"user": user, "item": 1, "rating": 1} for user in ("cached", "stale")])
    cached, unchanged, _ = api.top("cached"), api.top(9), api.top("stale")
    api.write("ratings", {"user": "stale", "item": 2, "rating": 1})

    with database_down(api.service):
        refused = api.post("/v1/ratings", json={"user": 9, "item": unchanged[0], "rating": 3})
        problem(refused, 503)
        assert int(refused.headers["retry-after"]) > 0
        assert (api.top("cached"), api.top(9)) == (cached, unchanged)
        problem(api.get("/v1/recommendations?user=stale"), 503)
        assert api.get("/readyz").status_code == 200
        assert "penchant_store_up 0.0" in api.get("/metrics").text

    api.write("ratings", {"user": 9, "item": unchanged[0], "rating": 3})
    assert {"1", "2"}.isdisjoint(api.top("stale", n=1000))


def test_answers_stay_right_when_more_users_change_than_memory_holds(trained, monkeypatch):
    monkeypatch.setattr(people, "MAX_MARKS", 3)
    monkeypatch.setattr(people, "CACHE_BYTES", 10_000)
    with Worker(trained) as api:
        for _ in range(2):
            best = {user: api.top(user)[0] for user in range(20, 30)}
            api.write("ratings", [{"user": user, "item": item, "rating": 3} for user, item in best.items()])
            assert all(item not in api.top(user, n=1000) for user, item in best.items())


class World:
    """What the store should hold, kept in plain sets."""

    def __init__(self):
        table = PLANTED.ratings
        pairs = zip(table.events.users, table.events.items, strict=True)
        self.rated = {(table.user_ids[user], table.item_ids[item]) for user, item in pairs}
        self.touched, self.hidden = set(), set()
        self.genres = {item.id: item.attributes["genres"] for item in PLANTED.items}  # of every described item

    def seen_by(self, user):
        return {item for who, item in self.rated | self.touched if who == user}


USERS = ["7", "8", "new", "newer"]
ITEMS = ["1", "2", "3", "30", "31", "lamp", "sofa", "rug"]
ACTIONS = {"rate": 8, "touch": 3, "unrate": 4, "describe": 5, "forget": 1, "retrain": 1, "roll back": 2}


def act(rng, world, api, settings):
    user, item = rng.choice(USERS), rng.choice(ITEMS)
    match rng.choices(list(ACTIONS), list(ACTIONS.values()))[0]:
        case "rate":
            api.write("ratings", {"user": user, "item": item, "rating": rng.randint(1, 5)})
            world.rated.add((user, item))
        case "touch":
            api.write("interactions", {"user": user, "item": item, "weight": rng.choice([0, 1, 5])})
            world.touched.add((user, item))
        case "unrate":
            api.remove("ratings", user=user, item=item)
            world.rated.discard((user, item))
        case "describe":
            hidden, world.genres[item] = rng.random() < 0.4, rng.sample(["Comedy", "Crime", "Opera"], rng.randrange(3))
            api.write("items", {"item": item, "hidden": hidden, "attributes": {"genres": world.genres[item]}})
            world.hidden = world.hidden - {item} | ({item} if hidden else set())
        case "forget":
            api.remove("users", user=user)
            world.rated, world.touched = ({p for p in pairs if p[0] != user} for pairs in (world.rated, world.touched))
        case "retrain":
            train(settings)
        case "roll back":
            api.write(f"admin/models/{rng.choice(api.read('admin/models')['models'])['version']}/activate")


def check_list(rng, world, api, user):
    n, exclude, genre = rng.choice([3, 25, 100]), rng.sample(ITEMS, 2), rng.choice([None, None, "Comedy"])
    answer = api.read("recommendations", user=user, n=n, exclude=exclude, filter=[f"genres:{genre}"] if genre else [])
    items = [entry["item"] for entry in answer["items"]]

    barred = world.seen_by(user) | world.hidden | set(exclude)
    described = {item for item, genres in world.genres.items() if genre in (None, *genres)} - barred
    only_in_events = set() if genre else set(ITEMS) - world.genres.keys() - barred  # listed once a version knows them
    assert len(set(items)) == len(items) <= n
    assert set(items) <= described | only_in_events
    assert len(items) == n or set(items) >= described


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 9))])
def test_no_rated_hidden_excluded_or_repeated_item_is_ever_listed(trained, seed):
    rng, world = random.Random(seed), World()
    with Worker(trained) as one, Worker(trained) as other:
        for _ in range(60):
            writer, reader = rng.sample([one, other], 2)
            act(rng, world, writer, trained)
            reader.poll()
            for user in USERS:
                check_list(rng, world, writer, user)
            check_list(rng, world, reader, rng.choice(USERS))
