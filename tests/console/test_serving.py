import re

import pytest
from fastapi.testclient import TestClient

from penchant.api.app import create_app


@pytest.fixture
def stranger(settings):
    return TestClient(create_app(settings))


def test_the_page_and_all_that_it_names_come_from_here_under_the_policy(stranger):
    named = re.findall(r'(?:src|href)="([^#"][^"]*)"', stranger.get("/").text)
    assert "console/main.js" in named
    for path in ["", *named, "console/plotly.min.js"]:
        response = stranger.get(f"/{path}")
        assert response.status_code == 200, path
        policy = response.headers["content-security-policy"]
        assert policy.startswith("default-src 'none'; script-src 'self';")
        assert "unsafe" not in policy


def test_the_chart_library_travels_compressed_and_once(stranger):
    first = stranger.get("/console/plotly.min.js")
    assert (first.headers["content-encoding"], first.headers["cache-control"]) == ("gzip", "no-cache")
    assert stranger.get("/console/plotly.min.js", headers={"If-None-Match": first.headers["etag"]}).status_code == 304


@pytest.mark.parametrize(
    "name",
    ["", "pages", "missing.js", "%2e%2e/serving.py", "..%2fserving.py", "%00", "x" * 5_000, f"{__file__}"],
    ids=lambda name: name[-20:],
)
def test_nothing_else_is_served(stranger, name):
    assert stranger.get(f"/console/{name}").status_code == 404
