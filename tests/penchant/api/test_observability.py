import json
import logging
import math

import pytest
from prometheus_client.parser import text_string_to_metric_families

from penchant.api import middleware
from penchant.logs import JsonFormatter
from penchant.service import predictions
from tests.serving import bearer, problem


def metric(api, name, **labels):
    samples = (each for family in text_string_to_metric_families(api.get("/metrics").text) for each in family.samples)
    return sum(each.value for each in samples if each.name == name and labels.items() <= each.labels.items())


@pytest.fixture
def log(caplog):
    caplog.set_level(logging.INFO, "penchant")
    caplog.handler.setFormatter(JsonFormatter())
    return lambda: [line for line in map(json.loads, caplog.text.splitlines()) if line["logger"].startswith("penchant")]


def test_metrics_count_requests_answers_changes_and_jobs(api):
    def counts():
        return (
            metric(api, "penchant_request_seconds_count", route="/v1/predictions", method="GET", status="200"),
            metric(api, "penchant_answers_total", basis="new_user"),
        )

    requests, answers = counts()
    api.read("predictions", user="stranger", item=1)
    api.write("predictions", {"pairs": [{"user": "stranger", "item": 1}] * 3})
    api.write("ratings", [{"user": "new", "item": item, "rating": 3} for item in (1, 2)])
    api.write("admin/retrain")

    assert counts() == (requests + 1, answers + 4)
    assert metric(api, "penchant_changes_since_training") == 2
    assert metric(api, "penchant_jobs", state="queued") == 1
    assert metric(api, "penchant_model_age_seconds") > 0
    assert metric(api, "penchant_live_rmse", version="v1") > 0


def test_the_log_has_the_requests_id_and_nothing_of_its_url_or_key(unchanged_api, log):
    unchanged_api.get("/v1/predictions?user=1&item=1", headers={"X-Request-ID": "trace-1"})
    refused = unchanged_api.get("/v1/secret?key=secret", headers=bearer("secret") | {"X-Request-ID": "not usable"})

    traced, refusal = log()

    assert (traced["request_id"], traced["route"], traced["status"]) == ("trace-1", "/v1/predictions", 200)
    assert refusal["request_id"] == refused.headers["x-request-id"] != "not usable"
    assert "secret" not in json.dumps(refusal)


def test_deletions_and_admin_changes_are_logged_and_everyday_traffic_is_not(api, log, monkeypatch):
    monkeypatch.setattr(middleware, "SLOW_SECONDS", math.inf)
    api.write("ratings", {"user": 1, "item": 1, "rating": 3})
    api.top(1)
    api.remove("users", user=1)
    api.write("admin/retrain")
    assert [line["route"] for line in log()] == ["/v1/users", "/v1/admin/retrain"]


@pytest.mark.parametrize(
    "address", ["/v1/predictions?user=1&item=1", "/v1/admin/jobs/1"]
)  # with and without a shortcut
def test_a_bug_is_logged_under_the_id_that_its_answer_gives(unchanged_api, log, monkeypatch, address):
    monkeypatch.setattr(unchanged_api.service.operations, "job", lambda *_: 1 / 0)
    monkeypatch.setattr(predictions, "predict", lambda *_: 1 / 0)
    response = unchanged_api.get(address)
    assert "Division" not in problem(response, 500)
    assert log()[0]["request_id"] == response.headers["x-request-id"]
    assert "ZeroDivisionError" in log()[0]["exception"]
