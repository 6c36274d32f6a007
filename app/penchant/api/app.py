"""The application factory."""

import gc
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from threadpoolctl import threadpool_limits

from penchant.api import openapi, reference
from penchant.api.access import Guard
from penchant.api.middleware import Front
from penchant.api.problems import ANSWERED, problem_of
from penchant.api.routes import admin, catalogue, events, health, inspection, lists, predictions
from penchant.api.routing import Shortcut
from penchant.console import serving as console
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
            # A request gives up the GIL at each kernel, and must not wait 5 ms for a busy thread to return it.
            sys.setswitchinterval(0.0005)
            gc.freeze()  # walking all that the libraries hold would stall requests at each full collection
            service.follow()
            app.state.service = service
            yield

    app = Application(
        title="Penchant",
        version=version("penchant"),
        description=openapi.DESCRIPTION,
        lifespan=lifespan,
        exception_handlers=dict.fromkeys(ANSWERED, _answer),
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False},  # looking for it costs a tenth of a request
    )
    for group in (predictions, lists, events, catalogue, admin, inspection, health):
        app.routes.extend(group.router.routes)
    app.routes.extend([*reference.routes(), *console.routes()])
    app.add_middleware(Shortcut, routes=app.routes)
    app.add_middleware(Front, guard=Guard(chosen.keys()))
    return app


async def _answer(request: Request, error: Exception) -> Response:
    return problem_of(error)
