"""What the OpenAPI document says of every route alike: its key, and the problems that it may answer."""

from typing import Any

from penchant.api.access import role_needed
from penchant.api.fields import MAX_BODY_BYTES
from penchant.api.problems import MEDIA_TYPE, Problem

SCHEMAS = "#/components/schemas/"
LONG_URL = {"description": "The HTTP server itself refuses a URL of over 64 KiB", "content": {"text/plain": {}}}
DESCRIPTION = """
Ratings in; predicted ratings and top-N lists out.

* Send a key as `Authorization: Bearer KEY`. `penchant keys` prints the API key and the admin key.
* Ids are opaque text. An unknown user or item is an ordinary answer, whose `basis` says so.
* A time is Unix seconds or ISO 8601, in UTC unless it names a zone.
* Errors are RFC 9457 problem documents.
"""


def complete(document: dict[str, Any]) -> None:
    components = document["components"]
    components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    problem = Problem.model_json_schema(ref_template=SCHEMAS + "{model}")
    components["schemas"] |= {**problem.pop("$defs"), "Problem": problem}
    for stock in ("HTTPValidationError", "ValidationError"):
        del components["schemas"][stock]

    for path, operations in document["paths"].items():
        for operation in operations.values():
            if role_needed(path):
                operation["security"] = [{"key": []}]
            responses = operation["responses"] | {
                status: {"description": text} for status, text in _shared_problems(path, operation).items()
            }
            for status, response in responses.items():
                if status >= "400":
                    response["content"] = {MEDIA_TYPE: {"schema": {"$ref": SCHEMAS + "Problem"}}}
                if status == "503":
                    response["headers"] = {"Retry-After": {"description": "Seconds", "schema": {"type": "integer"}}}
            if "parameters" in operation:
                responses["400"] = LONG_URL
            operation["responses"] = dict(sorted(responses.items()))


def _shared_problems(path: str, operation: dict[str, Any]) -> dict[str, str]:
    problems = {}
    if role_needed(path):
        problems["401"] = "The key is missing or wrong"
    if role_needed(path) == "admin":
        problems["403"] = "The route needs the admin key"
    if "requestBody" in operation:
        problems["413"] = f"The body is over {MAX_BODY_BYTES // 2**20} MiB"
    if "422" in operation["responses"]:
        problems["422"] = "The request is not valid, and nothing of it was stored"
    if path.startswith("/v1"):
        problems["503"] = "The store cannot be reached, or the answer needs a model and none is active yet"
    return problems
