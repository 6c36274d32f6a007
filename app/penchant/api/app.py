"""The application factory."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from threadpoolctl import threadpool_limits

from penchant.api import openapi
from penchant.api.access import Guard
from penchant.api.middleware import Front
from penchant.api.problems import ANSWERED, problem_of
from penchant.api.routes import admin, catalogue, events, health, lists, predictions
from penchant.service.service import Service
from penchant.settings import Settings


class Application(FastAPI):
    def openapi(self) -> dict[str, Any]:
        if self.openapi_schema is None:
            openapi.complete(super().openapi())
        return super().openapi()


def create_app(settings: Settings | None = None) -> FastAPI:
    """The store opens and the model loads when the application starts."""
    chosen = settings or Settings.from_environment()

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        # Workers, and not BLAS threads, are what share out the cores.
        with Service(chosen, warmed=True) as service, threadpool_limits(1):
            service.follow()
            app.state.service = service
            yield

    app = Application(
        title="Penchant",
        version=version("penchant"),
        description=openapi.DESCRIPTION,
        lifespan=lifespan,
        exception_handlers=dict.fromkeys(ANSWERED, _answer),
        redirect_slashes=False,
    )
    # Routes are tried in order, and `include_router` would add a level of matching to every request.
    app.router.routes[:0] = [
        route for group in (predictions, lists, events, catalogue, admin, health) for route in group.router.routes
    ]
    app.add_middleware(Front, guard=Guard(chosen.keys()))
    return app


async def _answer(request: Request, error: Exception) -> Response:
    return problem_of(error)
