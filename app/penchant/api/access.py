"""Who may call what."""

from hmac import compare_digest
from typing import Literal

from starlette.responses import Response

from penchant.api.problems import problem
from penchant.settings import Keys

Role = Literal["api", "admin"]


def role_needed(path: str) -> Role | None:
    """Keys go by path, so that a new route cannot forget to ask for one."""
    if path.startswith("/v1/admin"):
        return "admin"
    return "api" if path.startswith(("/v1", "/metrics")) else None


class Guard:
    def __init__(self, keys: Keys) -> None:
        self._api, self._admin = keys.api.encode(), keys.admin.encode()

    def refusal(self, path: str, authorization: bytes) -> Response | None:
        """Return the answer to a request that lacks the key for this path."""
        if (role := role_needed(path)) is None:
            return None
        scheme, _, key = authorization.partition(b" ")
        key = key.strip() if scheme.lower() == b"bearer" else b""
        is_admin, is_api = compare_digest(key, self._admin), compare_digest(key, self._api)
        if is_admin or (is_api and role == "api"):
            return None
        if is_api:
            return problem(403, "this route needs the admin key")
        detail = "send a valid key as `Authorization: Bearer KEY`; `penchant keys` prints the keys"
        return problem(401, detail, {"WWW-Authenticate": "Bearer"})
