"""Retraining, jobs and versions."""

from typing import Annotated

from fastapi import Body, Path, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Field, field_validator
from typing_extensions import TypedDict

from penchant.api.fields import Closed
from penchant.api.routing import ServiceDep, documented, json_response, new_router
from penchant.domain.errors import NotFoundError
from penchant.domain.jobs import Job
from penchant.domain.report import RECIPE_NAMES
from penchant.domain.versions import Version
from penchant.service.operations import Models

router = new_router("Administration", "/v1/admin")

JobNumber = Annotated[str, Path(examples=["12"])]
NO_JOB = {404: "No such job"}
JOB = {
    "job": 12,
    "state": "running",
    "progress": 0.4,
    "stage": "gibbs",
    "version": None,
    "error": None,
    "recipe": {"name": "default"},
    "automatic": False,
    "attempts": 1,
    "created": "2025-03-01T20:15:00Z",
    "started": "2025-03-01T20:15:01Z",
    "finished": None,
}
VERSION = {
    "version": "v3",
    "active": True,
    "state": "active",
    "rejected": None,
    "created": "2025-03-01T20:15:09Z",
    "position": 100_250,
    "artifact": "5f0c2a91-8d41c7e2a6b3f059",
    "recipe": "default",
    "live_ratings": 40,
    "live_rmse": 0.9,
    "recipe_document": {"name": "default", "members": [{"model": "gibbs"}]},
    "ratings": 100_000,
    "interactions": 0,
    "users": 950,
    "items": 1_700,
    "held_out": 10_000,
    "rmse": 0.88,
    "baseline_rmse": 0.94,
    "lead_error": 0.003,
    "members": [{"model": "gibbs", "parameters": {}, "weight": 1.0, "rmse": 0.88, "seconds": 1.2, "curve": []}],
    "ranking": None,
    "seconds": 8.0,
}
MODELS = {"models": [VERSION], "held": False, "serving": "v3", "refused": None}


class Retrain(Closed):
    recipe: str | None = Field(
        None, description="By default, the active version's recipe", json_schema_extra={"enum": [*RECIPE_NAMES, None]}
    )

    @field_validator("recipe")
    @classmethod
    def _is_built_in(cls, recipe: str | None) -> str | None:
        if recipe not in (*RECIPE_NAMES, None):
            raise ValueError(f"should be the name of a built-in recipe: {', '.join(RECIPE_NAMES)}")
        return recipe


class Jobs(TypedDict):
    jobs: list[Job]


@router.post("/retrain", summary="Retrain", status_code=202, response_model=Job, responses=documented(JOB, 202))
async def retrain(
    service: ServiceDep, body: Annotated[Retrain | None, Body(examples=[{"recipe": "default"}])] = None
) -> Response:
    """Queues a job, or joins an equal one that is still queued, and lifts the hold. `Location` names the job."""
    job = await run_in_threadpool(service.operations.retrain, body.recipe if body else None)
    return json_response(job, 202, {"Location": f"/v1/admin/jobs/{job.job}"})


@router.get("/jobs", summary="List recent jobs", responses=documented({"jobs": [JOB]}))
async def list_jobs(service: ServiceDep) -> Jobs:
    """The last 20, newest first."""
    return {"jobs": await run_in_threadpool(service.store.jobs.recent)}


@router.get("/jobs/{job}", summary="Get a job", responses=documented(JOB, problems=NO_JOB))
async def get_job(service: ServiceDep, job: JobNumber) -> Job:
    """Its state and progress, and at the end its version or its error."""
    return await run_in_threadpool(service.operations.job, _number(job))


@router.post(
    "/jobs/{job}/cancel", summary="Cancel a job", responses=documented(JOB | {"state": "cancelled"}, problems=NO_JOB)
)
async def cancel_job(service: ServiceDep, job: JobNumber) -> Job:
    """A job that has already ended stays as it is."""
    return await run_in_threadpool(service.store.jobs.cancel, _number(job))


@router.get("/models", summary="List the versions", responses=documented(MODELS))
async def list_models(service: ServiceDep) -> Models:
    """Each with its held-out accuracy, and its accuracy on the ratings that arrived while it served."""
    return await run_in_threadpool(service.operations.models)


@router.post(
    "/models/{version}/activate",
    summary="Activate a version, or roll back",
    responses=documented(VERSION, problems={404: "No such version", 409: "Its artifact is missing or damaged"}),
)
async def activate(service: ServiceDep, version: Annotated[str, Path(examples=["v1"])]) -> Version:
    """Activating an older version sets a hold: automatic retraining then stores versions without activating them."""
    return await run_in_threadpool(service.model.activate, version)


@router.delete("/hold", summary="Lift the hold", status_code=204)
async def lift_hold(service: ServiceDep) -> None:
    """Lets automatic retraining activate its versions again."""
    await run_in_threadpool(service.store.versions.lift_hold)


def _number(job: str) -> int:
    if job.isdecimal() and len(job) < 10:
        return int(job)
    raise NotFoundError(f"there is no job {job!r:.80}")
