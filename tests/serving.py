"""A small trained store, and workers on it."""

from contextlib import contextmanager

import sqlalchemy as sa
from fastapi.testclient import TestClient

from penchant.api.app import create_app
from penchant.artifacts import open_artifacts
from penchant.domain.scale import DEFAULT_SCALE
from penchant.store import Store
from penchant_trainer import pipeline
from penchant_trainer.recipe import Member, Recipe
from penchant_trainer.run import Run
from penchant_trainer.synthetic import plant

PLANTED = plant(users=60, items=40, ratings=900)
QUICK = Recipe.of(Member.of("als-bias", {"rank": 4, "iterations": 3}))


def fill(settings):
    with Store.open(settings) as store:
        store.imports.ratings(PLANTED.ratings, DEFAULT_SCALE)
        store.imports.items(PLANTED.items)
        store.imports.users(PLANTED.users)


def train(settings):
    with Store.open(settings) as store:
        return pipeline.train(store, open_artifacts(settings), QUICK, Run())


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


class Worker(TestClient):
    """A client of one running application. It sends the admin key."""

    def __init__(self, settings):
        super().__init__(create_app(settings), headers=bearer(settings.keys().admin))

    @property
    def service(self):
        return self.app.state.service

    def poll(self):
        """Do now what the service does by itself within a second."""
        self.service.model.catch_up()
        self.service.model.refresh()

    def read(self, path, **query):
        response = self.get(f"/v1/{path}", params=query)
        assert response.status_code == 200, response.text
        return response.json()

    def write(self, path, body=None):
        response = self.post(f"/v1/{path}", json=body)
        assert response.is_success, response.text
        return response.json()

    def remove(self, path, **query):
        assert self.delete(f"/v1/{path}", params=query).status_code == 204

    def top(self, user, **query):
        return [entry["item"] for entry in self.read("recommendations", user=user, **query)["items"]]

    def rated_by(self, user):
        return {rating["item"] for rating in self.read("ratings", user=user)["ratings"]}


def problem(response, status):
    """Check that the response is a problem document with this status, and return its detail."""
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    document = response.json()
    assert (document["status"], document["request_id"]) == (status, response.headers["x-request-id"])
    return document["detail"]


@contextmanager
def database_down(service):
    """Make every use of the database fail in its driver, as it does when the server has gone."""
    engine = service.store.database.engine

    def refuse(*_):
        raise engine.dialect.loaded_dbapi.OperationalError("connection refused")

    sa.event.listen(engine, "checkout", refuse)
    try:
        yield
    finally:
        sa.event.remove(engine, "checkout", refuse)
