"""What training measured of a version."""

from typing import Any

from pydantic import BaseModel, Field

RECIPE_NAMES = ("default", "paper")


class MemberReport(BaseModel):
    model: str
    parameters: dict[str, Any]
    weight: float
    rmse: float | None
    seconds: float
    curve: list[float] = Field(description="RMSE on the training ratings after each iteration, where measured")


class RankingMetrics(BaseModel):
    """The quality of top-10 lists on held-out data."""

    ndcg: float
    recall: float
    coverage: float = Field(description="The share of the catalogue that is in some user's list")


class RankingReport(RankingMetrics):
    popularity: RankingMetrics = Field(description="The same figures for ranking by popularity")


class Report(BaseModel):
    """Errors are measured on held-out ratings, and are null where there were too few to hold any out."""

    recipe: str
    ratings: int
    interactions: int
    users: int
    items: int
    held_out: int
    rmse: float | None
    baseline_rmse: float | None = Field(description="The RMSE of the mean plus user and item biases")
    lead_error: float | None = Field(description="The standard error of baseline_rmse - rmse")
    members: list[MemberReport]
    ranking: RankingReport | None
    seconds: float
