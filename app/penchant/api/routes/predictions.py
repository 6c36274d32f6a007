"""Predicted ratings."""

from collections import Counter
from typing import Annotated

from fastapi import Body, Query, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Field
from typing_extensions import TypedDict

from penchant.api.fields import Batch, Closed, Id, Time
from penchant.api.metrics import count_answers
from penchant.api.routing import ServiceDep, documented, json_response, new_router
from penchant.service import predictions
from penchant.service.answers import Prediction
from penchant.service.predictions import Pair

router = new_router("Predictions")

EXAMPLE = {"user": "42", "item": "7", "rating": 4.12, "interval": [2.9, 5.0], "basis": "personal", "model": "v3"}


class UserAndItem(Closed):
    user: Id = Field(examples=["42"])
    item: Id = Field(examples=["7"])
    time: Time | None = Field(None, description="When the rating would be given; by default, now")


class Pairs(Closed):
    pairs: Batch[UserAndItem]


class Predictions(TypedDict):
    predictions: list[Prediction]


@router.get("/predictions", summary="Predict a rating", responses=documented(EXAMPLE))
async def predict(service: ServiceDep, query: Annotated[UserAndItem, Query()]) -> Prediction:
    """The rating that a user would give an item, with a 90% interval. Either may be unknown."""
    live = service.model.live()
    person = live.peek(query.user) or await run_in_threadpool(live.person, query.user)
    answer = predictions.predict(live, person, query.user, query.item, query.time)
    count_answers("prediction", answer["basis"])
    return answer


@router.post(
    "/predictions",
    summary="Predict many ratings",
    response_model=Predictions,
    responses=documented({"predictions": [EXAMPLE]}),
)
async def predict_many(
    service: ServiceDep, body: Annotated[Pairs, Body(examples=[{"pairs": [{"user": "42", "item": "7"}]}])]
) -> Response:
    """A prediction for each pair, in their order and all from one version."""
    live = service.model.live()

    def answer() -> Response:
        answers = predictions.predict_pairs(live, [Pair(pair.user, pair.item, pair.time) for pair in body.pairs])
        for basis, count in Counter(each["basis"] for each in answers).items():
            count_answers("prediction", basis, count)
        return json_response({"predictions": answers})

    return await run_in_threadpool(answer)
