"""The routes that serve the console, and its content security policy."""

import re
from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.metadata import distribution
from pathlib import Path

from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.staticfiles import StaticFiles

MAP_STYLES = re.compile(rb"textContent=`(\.maplibregl[^`]*)`")


def routes() -> list[Route]:
    """These files hold no data, so they need no key."""
    own = Path(__file__).with_name("static")
    plotly = Path(str(distribution("plotly").locate_file("plotly/package_data/plotly.min.js")))

    @cache
    def headers() -> dict[str, str]:
        return {
            "Content-Security-Policy": _policy(plotly.read_bytes()),
            "Cache-Control": "no-cache",  # revalidate, so that an upgrade never mixes old and new modules
            "Cross-Origin-Opener-Policy": "same-origin",
            "Referrer-Policy": "no-referrer",
            "X-Content-Type-Options": "nosniff",
        }

    def route(path: str, folder: Path, name: str | None = None) -> Route:
        files = StaticFiles(directory=folder)

        async def serve(request: Request) -> Response:
            response = await files.get_response(name or request.path_params["name"], request.scope)
            response.headers.update(headers())
            return response

        return Route(path, serve, middleware=[Middleware(GZipMiddleware, compresslevel=1)])

    return [
        route("/", own, "index.html"),
        route(f"/console/{plotly.name}", plotly.parent, plotly.name),
        route("/console/{name:path}", own),
    ]


def _policy(plotly: bytes) -> str:
    # Plotly adds two style elements as it loads: an empty one that it fills rule by rule, and one for street maps.
    styles = (f"'sha256-{b64encode(sha256(text).digest()).decode()}'" for text in (b"", *MAP_STYLES.findall(plotly)))
    return (
        f"default-src 'none'; script-src 'self'; style-src 'self' {' '.join(styles)}; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'; trusted-types 'none'"
    )
