"""The application factory."""

import gc
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from starlette.types import ASGIApp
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
    guard: Guard

    def build_middleware_stack(self) -> ASGIApp:
        """Ours go outside the framework's own layers, which most requests then never enter."""
        return Front(Shortcut(super().build_middleware_stack(), self.routes), self.guard)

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
            await run_in_threadpool(service.follow)  # the pool's first use imports its parts, which no request should
            gc.freeze()  # walking all that the libraries hold would stall requests at each full collection
            app.state.service = service
            yield

    app = Application(
        title="Penchant",
        version=version("penchant"),
        description=openapi.DESCRIPTION,
        lifespan=lifespan,
        exception_handlers=dict.fromkeys((*ANSWERED, Exception), _answer),
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False},  # looking for it costs a tenth of a request
    )
    for group in (predictions, lists, events, catalogue, admin, inspection, health):
        app.routes.extend(group.router.routes)
    app.routes.extend([*reference.routes(), *console.routes()])
    app.guard = Guard(chosen.keys())
    return app


async def _answer(request: Request, error: Exception) -> Response:
    return problem_of(error)
