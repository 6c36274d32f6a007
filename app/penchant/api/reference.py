"""The OpenAPI document as a page.

People type keys into it, and it shares the console's origin. So, unlike FastAPI's own page, it pins the one script that
it takes from elsewhere, by version and by hash.
"""

from starlette.requests import Request
from starlette.responses import HTMLResponse

SWAGGER_UI = "https://cdn.jsdelivr.net/npm/swagger-ui-dist@5.36.0"
PAGE = f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<title>Penchant API</title>
<link rel="stylesheet" href="{SWAGGER_UI}/swagger-ui.css" crossorigin="anonymous"
  integrity="sha384-z/AtSaOHGn5MJ5auAHXUypohywlIWLBZo1jeGmhdpVIbCnFhxAH92cwdV41oyINc">
<div id="reference">This page needs the internet. <a href="openapi.json">The OpenAPI document</a> does not.</div>
<script src="{SWAGGER_UI}/swagger-ui-bundle.js" crossorigin="anonymous"
  integrity="sha384-fUpRgC19yPykTqzdrUbdAg8NTiu16NEKf9U12J+IJWCg8/1mEI8f2+PEIz60Wyd+"></script>
<script>SwaggerUIBundle({{url: "openapi.json", dom_id: "#reference", validatorUrl: null}})</script>
</html>
"""


async def page(request: Request) -> HTMLResponse:
    return HTMLResponse(PAGE)
