import shutil

import pytest

from penchant.service import active
from penchant.store import tables
from penchant_trainer.worker import Worker as Trainer
from tests.processes import eventually
from tests.serving import QUICK, Worker, problem, train


def damage(settings, version):
    file = max((settings.artifact_folder() / version.artifact).glob("*.npy"), key=lambda path: path.stat().st_size)
    whole = file.read_bytes()
    file.chmod(0o644)
    file.write_bytes(whole[:-1] + bytes([whole[-1] ^ 1]))
    return lambda: file.write_bytes(whole)


def serving(api):
    return api.read("predictions", user=1, item=1)["model"]


def test_a_retrain_uses_the_active_recipe_and_its_version_answers_once_it_has_succeeded(api, trained):
    queued = api.post("/v1/admin/retrain")
    assert (queued.status_code, queued.json()["recipe"]) == (202, QUICK.document())
    assert api.write("admin/retrain", {})["job"] == queued.json()["job"]

    Trainer(api.service.store, trained, "test").step()

    job = api.get(queued.headers["location"]).json()
    assert (job["state"], job["version"], serving(api)) == ("succeeded", "v2", "v2")
    assert [(each["version"], each["active"]) for each in api.read("admin/models")["models"]] == [
        ("v2", True),
        ("v1", False),
    ]


def test_a_named_job_can_be_cancelled(api):
    job = api.write("admin/retrain", {"recipe": "paper"})
    assert job["recipe"] == {"name": "paper"}
    assert api.write(f"admin/jobs/{job['job']}/cancel")["state"] == "cancelled"
    assert [each["state"] for each in api.read("admin/jobs")["jobs"]] == ["cancelled"]


def test_a_rollback_replays_later_changes_and_sets_the_hold(api, trained):
    best = api.top(9)[0]
    api.write("ratings", {"user": 9, "item": best, "rating": 2})
    api.write("items", {"item": "lamp"})
    api.remove("users", user=8)
    before = api.read("recommendations", user=9, n=1000)
    train(trained)
    api.poll()

    api.write("admin/models/v1/activate")

    assert api.top(9, n=1000) == [each["item"] for each in before["items"]]
    assert api.read("recommendations", user=8) == api.read("recommendations", user="stranger") | {"user": "8"}
    assert api.read("admin/models")["held"]
    api.remove("admin/hold")
    assert not api.read("admin/models")["held"]


def test_a_damaged_version_is_refused_until_it_is_put_right(trained, monkeypatch):
    train(trained)
    repair = damage(trained, train(trained))
    with Worker(trained) as api:
        assert serving(api) == "v2"
        assert "damaged" in api.read("admin/models")["refused"]
        assert "penchant_model_refused 1.0" in api.get("/metrics").text

        repair()
        monkeypatch.setattr(active, "RETRY_SECONDS", 0)
        api.poll()

        assert (serving(api), api.read("admin/models")["refused"]) == ("v3", None)


def test_a_running_worker_keeps_its_version_when_the_active_one_is_damaged(trained):
    first = train(trained)
    train(trained)
    damage(trained, first)
    with Worker(trained) as api:
        assert "damaged" in problem(api.post("/v1/admin/models/v2/activate"), 409)
        assert api.service.store.status().active_version == "v3"

        api.service.store.versions.activate("v2")  # as the command line does
        api.poll()

        assert serving(api) == "v3"
        api.write("admin/models/v3/activate")
        assert api.read("admin/models")["refused"] is None


def test_with_no_good_version_the_service_starts_and_says_why_it_cannot_answer(trained):
    shutil.rmtree(trained.artifact_folder())
    with Worker(trained) as api:
        assert "v1 cannot be served" in problem(api.get("/readyz"), 503)
        train(trained)
        api.poll()
        assert serving(api) == "v2"


@pytest.mark.parametrize(("change", "reason"), [({"position": 5}, "ahead"), ({"identity": "0" * 32}, "another store")])
def test_a_version_stops_serving_when_its_store_goes_back_or_is_replaced(api, change, reason):
    with api.service.store.database.writing() as connection:
        connection.execute(tables.head.update().values(change))
    eventually(lambda: reason in api.get("/readyz").text)
    problem(api.get("/v1/predictions?user=1&item=1"), 503)
