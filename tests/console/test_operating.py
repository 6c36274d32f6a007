"""Retraining and rolling back from the console."""

import pytest
from playwright.sync_api import expect

from penchant.domain.versions import Candidate
from penchant.store import Store
from tests.processes import Running, serving
from tests.serving import fill, train

pytestmark = pytest.mark.slow


def test_retrain_then_roll_back(browser, open_console, settings):
    fill(settings)
    train(settings)
    with serving("--no-trainer") as server:
        console = open_console(server).signed_in()
        page = console.page
        expect(console.total("Changes since training")).to_have_text("0")
        server.client.post("/v1/ratings", json={"user": "new", "item": "1", "rating": 5}).raise_for_status()
        expect(console.total("Changes since training")).to_have_text("1")
        expect(console.card("Live accuracy").locator(".scatterlayer .point")).to_have_count(1)

        console.button("Retrain").click()
        expect(page.get_by_role("progressbar")).to_be_visible()
        console.button("Cancel").click()
        expect(page.get_by_text("Retraining was cancelled")).to_be_visible()

        console.button("Retrain").click()
        expect(console.button("Retrain")).to_be_disabled()
        with Running("trainer"):
            expect(page.get_by_text("Retraining made v2")).to_be_visible(timeout=180_000)
        expect(page.get_by_role("progressbar")).to_be_hidden()
        expect(console.total("Changes since training")).to_have_text("0")
        expect(console.card("Recent jobs").locator(".badge")).to_have_text(["succeeded", "cancelled"])

        page.get_by_role("link", name="See v2").click()
        console.card("Versions").get_by_role("link", name="v1").click()
        states = console.card("Versions").locator(".badge")
        console.button("Roll back to v1").click()
        page.keyboard.press("Escape")
        assert server.get("/v1/admin/models")["models"][0]["active"]
        console.button("Roll back to v1").click()
        console.button("Roll back").click()
        expect(states).to_have_text(["inactive", "active"])
        assert server.get("/v1/predictions", user="1", item="1")["model"] == "v1"

        console.button("Lift the hold").click()
        expect(console.button("Lift the hold")).to_be_hidden()
        assert not server.get("/v1/admin/models")["held"]
        console.visit("models?version=v2")
        console.button("Activate v2").click()
        console.button("Activate").click()
        expect(states).to_have_text(["active", "inactive"])

        with Store.open(settings) as store:
            report = store.versions.active()
            store.versions.publish(Candidate(None, report.position, {}, report, "it trails the baseline"))
        console.visit("models?version=v3")
        expect(page.get_by_role("alert")).to_have_text("The quality gate rejected it: it trails the baseline.")
        expect(page.locator("main button")).to_have_count(0)


def test_an_empty_store_says_what_to_do_and_one_rating_is_enough(browser, open_console, settings):
    pages = ("models", "explore/users", "explore/items", "explore/visitor", "map", "")
    with serving(ready=False) as server:
        console = open_console(server).signed_in()
        for address in pages:
            console.visit(address)
            expect(console.page.locator(".empty code").first).to_contain_text("penchant")
        console.button("Retrain").click()
        expect(console.page.get_by_role("alert")).to_contain_text("no ratings to learn from", timeout=180_000)

        server.client.post("/v1/ratings", json={"user": "a", "item": "b", "rating": 5}).raise_for_status()
        train(settings)
        server.client.post("/v1/admin/models/v1/activate").raise_for_status()
        for address in (*pages, "explore/users?user=a", "explore/items?item=b"):
            console.visit(address)
            expect(console.page.get_by_role("alert")).to_have_count(0)
            expect(console.page.locator("main")).not_to_contain_text("NaN")
