"""The OpenAPI document as a page. People type keys into it, so unlike FastAPI's own it takes nothing from a CDN."""

from fastapi.openapi.docs import get_swagger_ui_html
from starlette.requests import Request
from starlette.responses import HTMLResponse
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles


def routes() -> list[BaseRoute]:
    page = get_swagger_ui_html(
        openapi_url="openapi.json",
        title="Penchant API",
        swagger_js_url="docs/swagger-ui-bundle.js",
        swagger_css_url="docs/swagger-ui.css",
        swagger_favicon_url="console/icon.svg",
        swagger_ui_parameters={"validatorUrl": None},
    )

    async def serve(_: Request) -> HTMLResponse:
        return HTMLResponse(page.body)

    return [Route("/docs", serve), Mount("/docs", StaticFiles(packages=[("fastapi_offline", "static")]))]
