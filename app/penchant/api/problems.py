"""Errors as RFC 9457 problem documents."""

import json
from collections.abc import Mapping
from http import HTTPStatus

from pydantic import BaseModel, Field, ValidationError
from pydantic_core import ErrorDetails
from starlette.exceptions import HTTPException
from starlette.responses import Response

from penchant.api.fields import UNION_TAGS
from penchant.domain.errors import ArtifactError, BucketError, InputError, NoModelError, NotFoundError, UnavailableError
from penchant.logs import request_id

MEDIA_TYPE = "application/problem+json"
RETRY_AFTER = {"Retry-After": "2"}
ERRORS_LISTED = 20
STATUSES = {
    InputError: 422,
    NotFoundError: 404,
    BucketError: 503,
    ArtifactError: 409,
    NoModelError: 503,
    UnavailableError: 503,
}
ANSWERED: tuple[type[Exception], ...] = (ValidationError, HTTPException, *STATUSES)


class FieldError(BaseModel):
    field: str = Field(examples=["[3].rating"])
    message: str = Field(examples=["Input should be a finite number"])


class Problem(BaseModel):
    type: str = "about:blank"
    title: str = Field(examples=["Unprocessable Entity"])
    status: int = Field(examples=[422])
    detail: str = Field(examples=["[3].rating: Input should be a finite number"])
    request_id: str | None = Field(description="Also in the X-Request-ID header and in the log")
    errors: list[FieldError] | None = Field(None, description="The fields that do not fit the request's schema")


def problem(
    status: int, detail: str, headers: Mapping[str, str] | None = None, errors: list[FieldError] | None = None
) -> Response:
    title = HTTPStatus(status).phrase
    document = Problem(title=title, status=status, detail=detail, request_id=request_id.get(), errors=errors)
    # The standard encoder escapes a lone surrogate that a message quotes; the faster ones fail on it.
    return Response(json.dumps(document.model_dump(exclude_none=True)), status, headers, MEDIA_TYPE)


def problem_of(error: Exception) -> Response:
    if not isinstance(error, ANSWERED):
        return problem(500, "an unexpected error; the log has it under this request's id")
    if isinstance(error, HTTPException):
        return problem(error.status_code, error.detail, error.headers)
    if isinstance(error, ValidationError):
        faults = error.errors(include_url=False, include_input=False, include_context=False)
        errors = [_field_error(fault) for fault in faults[:ERRORS_LISTED]]
        return problem(422, "; ".join(f"{each.field}: {each.message}" for each in errors), errors=errors)
    status = next(status for kind, status in STATUSES.items() if isinstance(error, kind))
    return problem(status, str(error), RETRY_AFTER if status == 503 else None)


def _field_error(fault: ErrorDetails) -> FieldError:
    steps = (
        f"[{step}]" if isinstance(step, int) else f".{step:.80}" for step in fault["loc"] if step not in UNION_TAGS
    )
    message = {
        "string_pattern_mismatch": "should not contain NUL",
        "string_unicode": "should be valid Unicode text",
        "model_type": "should be a JSON object",
        "extra_forbidden": "is not a known field",
    }.get(fault["type"], fault["msg"].removeprefix("Value error, "))
    return FieldError(field="".join(steps).removeprefix(".") or "request", message=message)
