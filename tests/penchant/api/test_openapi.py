import re
import subprocess
import sys
from pathlib import Path

import pytest
from pydantic import TypeAdapter

from penchant.settings import Settings
from tests.processes import serving
from tests.serving import fill, train


def test_every_route_has_a_summary_and_an_example_that_fits_its_answer(unchanged_api):
    paths = unchanged_api.get("/openapi.json").json()["paths"]
    routes = [route for route in unchanged_api.app.routes if route.path in paths]
    assert len(routes) == sum(map(len, paths.values()))
    for route in routes:
        assert route.summary
        assert route.description
        if route.response_model:
            example = route.responses[route.status_code or 200]["content"]["application/json"]["example"]
            TypeAdapter(route.response_model).validate_python(example)


def test_every_example_body_is_accepted(api):
    posts = {path: methods.get("post", {}) for path, methods in api.app.openapi()["paths"].items()}
    bodies = {path: post["requestBody"] for path, post in posts.items() if "requestBody" in post}
    assert len(bodies) == 7
    for path, body in bodies.items():
        for example in body["content"]["application/json"]["schema"]["examples"]:
            assert api.post(path, json=example).is_success, path


def test_the_reference_page_is_served_whole_from_here(unchanged_api):
    files = re.findall(r'(?:src|href)="([^"]*)"', unchanged_api.get("/docs").text)
    assert len(files) == 3
    assert all("//" not in file and unchanged_api.get(f"/{file}").status_code == 200 for file in files)


@pytest.mark.slow
def test_schemathesis_finds_no_server_error_and_no_undocumented_answer(database_url, tmp_path):
    settings = Settings()
    fill(settings)
    train(settings)
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_headers_conformance"
    checks += ",response_schema_conformance,ignored_auth"
    with serving("--no-trainer") as server:
        command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json"]
        command += ["--header", f"Authorization: Bearer {settings.keys().admin}", "--checks", checks]
        command += ["--phases", "examples,coverage,fuzzing", "--max-examples", "30", "--generation-deterministic"]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
