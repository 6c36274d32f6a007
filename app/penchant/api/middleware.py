"""What every request passes through: an id, the key check, a metric and the log. Pure ASGI, for speed."""

import logging
import re
import secrets
from itertools import count
from time import perf_counter

from starlette._utils import get_route_path
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from penchant.api.access import Guard, role_needed
from penchant.api.metrics import count_request
from penchant.api.problems import problem_of
from penchant.logs import request_id

logger = logging.getLogger("penchant.requests")

USABLE_ID = re.compile(rb"[\w.:=+/-]{1,128}")
SLOW_SECONDS = 1.0


class Front:
    def __init__(self, app: ASGIApp, guard: Guard) -> None:
        self._app, self._guard = app, guard
        prefix = secrets.token_hex(6).encode()
        self._ids = (b"%s-%x" % (prefix, number) for number in count())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, status = perf_counter(), 0
        headers = dict(scope["headers"])
        traced = b"x-request-id" in headers and USABLE_ID.fullmatch(headers[b"x-request-id"])
        own_id = headers[b"x-request-id"] if traced else next(self._ids)
        token = request_id.set(own_id.decode())

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"].append((b"x-request-id", own_id))
            await send(message)

        try:
            refusal = self._guard.refusal(get_route_path(scope), headers.get(b"authorization", b""))
            await (refusal or self._app)(scope, receive, send_with_id)
        except Exception as error:
            logger.exception("unexpected error")
            if not status:
                await problem_of(error)(scope, receive, send_with_id)
        finally:
            self._record(scope, status, perf_counter() - started, bool(traced))
            request_id.reset(token)

    def _record(self, scope: Scope, status: int, seconds: float, traced: bool) -> None:
        # The route's pattern, never the URL: that may hold a person's id, or a key that was sent by mistake.
        method, route = scope["method"], scope["route"].path if "route" in scope else "other"
        count_request(method, route, status, seconds)
        # A log line costs much beside a prediction, so everyday traffic is left to the metrics.
        is_audited = method == "DELETE" or (method == "POST" and role_needed(route) == "admin")
        if traced or is_audited or status >= 400 or seconds > SLOW_SECONDS:
            fields = {"method": method, "route": route, "status": status, "seconds": round(seconds, 6)}
            logger.log(logging.WARNING if status >= 500 else logging.INFO, "request", extra={"fields": fields})
