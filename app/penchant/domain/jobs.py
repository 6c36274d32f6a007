"""Retraining jobs, as the API and the command line show them."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field, JsonValue

JobState = Literal["queued", "running", "succeeded", "rejected", "failed", "cancelled"]


class Job(BaseModel):
    job: int
    state: JobState
    progress: float = Field(description="The share of the work that is done, from 0 to 1")
    stage: str | None = Field(description="What the trainer is doing")
    version: str | None = Field(description="The version that the job stored")
    error: str | None = Field(description="Why the job failed, or why its version was rejected")
    recipe: JsonValue
    automatic: bool = Field(description="Whether the schedule, and not an operator, asked for it")
    attempts: int = Field(description="How many times a trainer has taken it up")
    created: datetime
    started: datetime | None
    finished: datetime | None
