"""Trained versions, as the API and the command line show them."""

from datetime import datetime
from typing import Literal, NamedTuple

from pydantic import Field, JsonValue

from penchant.domain.report import Report


class Candidate(NamedTuple):
    """What training made, before it has a name."""

    artifact: str | None  # a rejected candidate needs none
    position: int
    recipe: JsonValue
    report: Report
    rejected: str | None = None


class Version(Report):
    version: str
    active: bool
    state: Literal["active", "inactive", "rejected"]
    rejected: str | None = Field(description="Why the quality gate turned it down")
    created: datetime
    position: int = Field(description="The store's position when its snapshot was taken")
    artifact: str | None = Field(description="The name of its folder among the artifacts")
    recipe_document: JsonValue = Field(description="The recipe in full, as a retrain takes it")
    live_ratings: int = Field(description="How many ratings arrived while it served")
    live_rmse: float | None = Field(description="The RMSE of what it had predicted for those ratings")
