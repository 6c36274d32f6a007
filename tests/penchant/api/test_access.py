import re

import pytest
from fastapi.testclient import TestClient

from penchant.settings import Settings
from tests.serving import bearer, problem


@pytest.fixture
def keys(trained_home):
    return Settings(home=trained_home).keys()


def operations(api):
    paths = api.app.openapi()["paths"]
    return [(method, re.sub("{.*}", "1", path)) for path, methods in paths.items() for method in methods]


def test_only_the_probes_answer_without_a_key(unchanged_api, keys):
    stranger = TestClient(unchanged_api.app)
    wrong = [{}, bearer(""), bearer(keys.admin[:-1]), {"Authorization": keys.admin}, {"Authorization": b"Bearer \xff"}]
    for method, path in [*operations(unchanged_api), ("HEAD", "/v1/ratings"), ("GET", "/v1/nothing")]:
        for headers in wrong:
            status = stranger.request(method, path, headers=headers).status_code
            assert status == (200 if path in ("/healthz", "/readyz") else 401), (method, path)


def test_the_api_key_opens_all_but_the_admin_routes(unchanged_api, keys):
    for method, path in operations(unchanged_api):
        response = unchanged_api.request(method, path, headers=bearer(keys.api))
        assert (response.status_code == 403) == path.startswith("/v1/admin")
        assert response.status_code != 401


def test_keys_are_asked_for_behind_a_proxys_prefix(unchanged_api, keys):
    proxied = TestClient(unchanged_api.app, root_path="/recommender")
    refused = proxied.get("/recommender/v1/admin/models")
    problem(refused, 401)
    assert refused.headers["www-authenticate"] == "Bearer"
    assert proxied.get("/recommender/v1/admin/models", headers=bearer(keys.admin)).status_code == 200
