import json

import pytest

from penchant.api.fields import MAX_BATCH, MAX_BODY_BYTES
from tests.serving import problem


def rating(**fields):
    """Return a rating as JSON, with these fields given as raw JSON text."""
    fields = {"user": '"1"', "item": '"1"', "rating": "3"} | fields
    return "{" + ", ".join(f'"{name}": {text}' for name, text in fields.items()) + "}"


def item(attributes):
    return f'{{"item": "1", "attributes": {attributes}}}'


BAD_IDS = ['""', '"  "', "42.0", "true", "null", "[1]", r'"a\u0000b"', r'"\ud800"', json.dumps("x" * 257)]
BAD_BODIES = [
    *(("ratings", rating(rating=text), "rating") for text in ["NaN", "1e999", "1e300", "true", '"4"', "null", "6"]),
    *(("ratings", rating(user=text), "user") for text in BAD_IDS),
    *(("ratings", rating(time=text), "time") for text in ['"soon"', '"nan"', "true", "1.7e12", '"9999-01-01"']),
    ("ratings", rating(rating="9" * 400), "rating"),
    ("ratings", rating(time=r'"\ud800"'), "time"),
    ("ratings", f"[{rating()}, {rating(item='{}')}]", "[1].item"),
    ("ratings", rating(stars="3"), "stars"),
    ("ratings", rating(**{r"\ud800": "3"}), ""),
    ("ratings", "[" + ",".join([rating()] * (MAX_BATCH + 1)) + "]", "request"),
    ("ratings", "", "request"),
    ("ratings", "{", "body"),
    ("ratings", b"\xff\xfe\xfd", "body"),
    ("ratings", "9" * 5000, "body"),
    ("ratings", "[" * 100_000 + "]" * 100_000, "body"),
    ("interactions", '{"user": 1, "item": 1, "weight": -1}', "weight"),
    ("items", item('{"size": {"deep": 1}}'), "attributes.size"),
    ("items", item('{"size": [[1]]}'), "attributes.size[0]"),
    ("items", item('{"size": NaN}'), "attributes.size"),
    ("items", item(r'{"size": "\u0000"}'), "attributes.size"),
    ("items", item(r'{"\udc00": 1}'), "attributes"),
    ("items", item('{"": 1}'), "attributes"),
    ("items", r'{"item": 1, "title": "\udc00"}', "title"),
    ("items", '{"item": 1, "hidden": "no"}', "hidden"),
    ("predictions", '{"pairs": [{"user": 1}]}', "pairs[0].item"),
    ("recommendations", '{"ratings": [{"item": 1, "rating": 9}]}', "ratings[0].rating"),
    ("recommendations", '{"user": 1, "ratings": [{"item": 1, "rating": 3}]}', "request"),
    ("admin/retrain", '{"recipe": "../recipe.toml"}', "recipe"),
]
BAD_QUERIES = [
    ("predictions?user=1", "item"),
    ("predictions?user=&item=1", "user"),
    ("predictions?user=%00&item=1", "user"),
    ("predictions?user=%ff&item=1", "user"),
    ("predictions?user=%ed%a0%80&item=1", "user"),
    ("predictions?user=1&user=2&item=1", "'user'"),
    ("predictions?user=1&item=1&time=inf", "time"),
    ("predictions?user=1&item=1&%ff=1", ""),
    ("recommendations?user=1&n=0", "n"),
    ("recommendations?user=1&n=1001", "n"),
    ("recommendations?user=1&offset=10001", "offset"),
    ("recommendations?user=1&explain=perhaps", "explain"),
    ("recommendations?user=1&filters=genres:Drama", "filters"),
    ("recommendations?user=1&filter=Drama", "filter"),
    ("similar-items?item=1&filter=year:recent", "filter"),
    ("items", "request"),
]


@pytest.mark.parametrize(("path", "body", "field"), BAD_BODIES, ids=lambda value: repr(value)[:70])
def test_a_bad_body_is_refused_by_its_field_and_stores_nothing(unchanged_api, path, body, field):
    position = unchanged_api.service.store.position()
    assert problem(unchanged_api.post(f"/v1/{path}", content=body), 422).startswith(field)
    assert unchanged_api.service.store.position() == position


@pytest.mark.parametrize(("query", "field"), BAD_QUERIES)
def test_a_bad_query_is_refused_by_its_field(unchanged_api, query, field):
    assert problem(unchanged_api.get(f"/v1/{query}"), 422).startswith(field)


@pytest.mark.parametrize("stated", [True, False], ids=["with its length", "in chunks"])
def test_a_body_over_the_limit_is_refused(unchanged_api, stated):
    body = b" " * (MAX_BODY_BYTES + 1)
    assert "8 MiB" in problem(unchanged_api.post("/v1/ratings", content=body if stated else iter([body])), 413)


@pytest.mark.parametrize("name", ["7", "x", "-1", "9" * 5000, "%00", "%ff", "²"], ids=lambda name: name[:9])
def test_unknown_jobs_and_versions_are_not_found(unchanged_api, name):
    problem(unchanged_api.get(f"/v1/admin/jobs/{name}"), 404)
    problem(unchanged_api.post(f"/v1/admin/jobs/{name}/cancel"), 404)
    problem(unchanged_api.post(f"/v1/admin/models/v{name}/activate"), 404)


def test_unknown_routes_and_methods_are_problems_too(unchanged_api):
    problem(unchanged_api.get("/v1/nothing"), 404)
    problem(unchanged_api.put("/v1/ratings"), 405)
