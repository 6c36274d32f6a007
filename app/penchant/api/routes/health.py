"""For whatever watches the service."""

from fastapi import Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from typing_extensions import TypedDict

from penchant.api.metrics import exposition
from penchant.api.routing import ServiceDep, documented, new_router

router = new_router("Health", prefix="")


class Alive(TypedDict):
    status: str


class Ready(Alive):
    model: str


@router.get("/healthz", summary="Is it alive?", responses=documented({"status": "alive"}))
async def alive(service: ServiceDep) -> Alive:
    """Needs neither a key, a model nor the store."""
    return {"status": "alive"}


@router.get(
    "/readyz",
    summary="Has it a model to serve?",
    responses=documented({"status": "ready", "model": "v3"}, problems={503: "It has no model"}),
)
async def ready(service: ServiceDep) -> Ready:
    """It stays ready while the store is down, as reads then answer from memory."""
    return {"status": "ready", "model": service.model.live().name}


@router.get(
    "/metrics",
    summary="Prometheus metrics",
    response_class=PlainTextResponse,
    responses={200: {"content": {"text/plain": {"example": "penchant_store_up 1.0"}}}},
)
async def metrics(service: ServiceDep) -> Response:
    """Summed over all workers."""
    return Response(await run_in_threadpool(exposition, service), media_type=CONTENT_TYPE_PLAIN_0_0_4)
