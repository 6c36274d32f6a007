"""A route that keeps FastAPI's declarations and OpenAPI document, and drops its cost for each request.

FastAPI resolves parameters one by one and validates the answer again, which takes longer than a prediction does.
Here one pydantic call validates the input, and the answer goes straight to orjson.
"""

import asyncio
import json
from collections.abc import Callable, Coroutine, Sequence
from typing import Annotated, Any, get_origin
from urllib.parse import parse_qsl

import orjson
from fastapi import APIRouter, Depends, Request, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel, TypeAdapter
from starlette._utils import get_route_path
from starlette.exceptions import HTTPException
from starlette.routing import BaseRoute
from starlette.types import ASGIApp, Receive, Scope, Send

from penchant.api.fields import MAX_BODY_BYTES
from penchant.api.problems import ANSWERED, problem_of
from penchant.domain.errors import InputError
from penchant.service.service import Service

INLINE_BODY_BYTES = 16 * 2**10  # a larger body is parsed off the event loop


def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


ServiceDep = Annotated[Service, Depends(_service)]


class LeanRoute(APIRoute):
    """An endpoint is async, and takes `service`, its path's text parameters, and one `query` model or one `body`."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        declared = self.endpoint.__annotations__
        read_query = _query_reader(declared["query"].__origin__) if "query" in declared else None
        read_body = _body_reader(TypeAdapter(declared["body"])) if "body" in declared else None
        endpoint, status = self.endpoint, self.status_code or 200

        async def handle(request: Request) -> Response:
            arguments = dict(request.path_params)
            if read_query:
                arguments["query"] = read_query(request.scope["query_string"])
            if read_body:
                body = await _receive(request)
                is_small = len(body) <= INLINE_BODY_BYTES
                arguments["body"] = read_body(body) if is_small else await asyncio.to_thread(read_body, body)
            answer = await endpoint(service=_service(request), **arguments)
            if isinstance(answer, Response):
                return answer
            return Response(status_code=status) if answer is None else json_response(answer, status)

        return handle


class Shortcut:
    """Hands a request for a fixed path straight to its route. FastAPI's router takes all the others."""

    def __init__(self, app: ASGIApp, routes: Sequence[BaseRoute]) -> None:
        self._app = app
        self._handlers = {
            (method, route.path): (route, route.get_route_handler())
            for route in routes
            if isinstance(route, LeanRoute) and not route.param_convertors
            for method in route.methods or ()
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not (found := scope["type"] == "http" and self._handlers.get((scope["method"], get_route_path(scope)))):
            return await self._app(scope, receive, send)
        scope["route"], handle = found
        try:
            response = await handle(Request(scope, receive))
        except ANSWERED as error:
            response = problem_of(error)
        return await response(scope, receive, send)


def new_router(tag: str, prefix: str = "/v1") -> APIRouter:
    return APIRouter(prefix=prefix, tags=[tag], route_class=LeanRoute, generate_unique_id_function=lambda r: r.name)


def json_response(content: object, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(orjson.dumps(content, default=BaseModel.model_dump), status, headers, "application/json")


def documented(example: object, status: int = 200, problems: dict[int, str] | None = None) -> dict[int | str, Any]:
    """Return a route's `responses`: an example of its answer, and the problems that are its own."""
    described: dict[int | str, Any] = {code: {"description": text} for code, text in (problems or {}).items()}
    return described | {status: {"content": {"application/json": {"example": example}}}}


def _query_reader(model: type[BaseModel]) -> Callable[[bytes], BaseModel]:
    repeatable = {name for name, field in model.model_fields.items() if get_origin(field.annotation) is list}
    validate = TypeAdapter(model).validator.validate_python

    def read(query: bytes) -> BaseModel:
        values: dict[str, Any] = {}
        # Bytes that are not UTF-8 stay distinct, for validation to refuse: replacing them would merge ids.
        for name, value in parse_qsl(query.decode(errors="surrogateescape"), True, errors="surrogateescape"):
            if name in repeatable:
                values.setdefault(name, []).append(value)
            elif name in values:
                raise InputError(f"{name!r:.80} is given more than once")
            else:
                values[name] = value
        validated: BaseModel = validate(values)
        return validated

    return read


def _body_reader(adapter: TypeAdapter[Any]) -> Callable[[bytes], Any]:
    validate = adapter.validator.validate_python

    def read(body: bytes) -> Any:
        # This parser lets NaN and lone surrogates through, so that validation can name the field that holds them.
        try:
            document = json.loads(body or b"null")
        except RecursionError:
            raise InputError("body: nested too deeply; no request has more than 4 levels") from None
        except ValueError as error:
            raise InputError(f"body: not valid JSON: {error}") from None
        return validate(document, strict=True)  # or `true` would pass as the rating 1

    return read


async def _receive(request: Request) -> bytes:
    _limit_size(int(dict(request.scope["headers"]).get(b"content-length", 0)))
    body = bytearray()
    while (message := await request.receive())["type"] == "http.request":
        body += message.get("body", b"")
        _limit_size(len(body))
        if not message.get("more_body"):
            return bytes(body)
    raise InputError("body: the connection closed before it was whole")


def _limit_size(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise HTTPException(413, f"body: over the limit of {MAX_BODY_BYTES // 2**20} MiB; send it in smaller batches")
