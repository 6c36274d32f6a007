"""Titles, ids and attributes are shown as text, whatever they hold."""

from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from penchant.domain.records import Description, Event
from penchant.store import Store
from tests.console.browsing import PHONE
from tests.processes import serving
from tests.serving import fill, train

pytestmark = pytest.mark.slow

TITLE = "<b>B</b><img src=x>&amp;%{x}<br>"  # short enough for a label
ITEM, USER = '<a href="/x">i</a>?a=1&key=2#/', "<script>alert(1)</script>/../+%"
LONG = "W" * 2_000


def test_markup_and_long_words_stay_text_on_every_page(browser, open_console, settings):
    fill(settings)
    with Store.open(settings) as store, store.transaction() as write:
        write.rate([Event(user, ITEM, 5, None) for user in (USER, *map(str, range(2, 61)))])
        write.describe_items([Description(ITEM, {TITLE: [TITLE, LONG]}, TITLE), Description("1", {}, LONG)])
        write.describe_users([Description(USER, {TITLE: TITLE})])
    train(settings)

    with serving("--no-trainer") as server:
        console = open_console(server, viewport=PHONE).signed_in()
        page = console.page

        def expect_text(locator, text=TITLE):
            expect(locator).to_have_text(text)
            expect(page.locator("main").locator("b, img, script, br, svg a")).to_have_count(0)
            assert not console.scrolls_sideways()

        console.visit("explore/users")
        console.search("<script>")
        expect_text(page.locator(".minor h2"), f"User {USER}")
        expect_text(page.locator(".chips li"), f"{TITLE} {TITLE}")
        expect_text(page.locator(".reasons bdi").first)
        console.card("Ratings").get_by_role("link", name=TITLE).click()
        expect_text(page.locator(".minor h2"))
        expect_text(page.locator(".minor p bdi"), ITEM)
        page.get_by_role("combobox").fill("<img")
        expect_text(page.get_by_role("option"), TITLE + ITEM)

        console.visit("explore/visitor")
        expect_text(page.locator(".rater .title").first)
        console.visit("explore/items?item=1")
        expect_text(page.locator(".minor h2"), LONG)

        console.visit(f"map?{urlencode({'item': ITEM})}")
        expect_text(page.locator("aside h2"))
        console.button("Zoom in").click()  # which brings it to the middle, where its label has room
        expect_text(page.locator(".textpoint").first)
        console.point_at(page.locator(".trace").nth(2).locator(".point"))
        expect_text(page.locator(".hovertext .line").first)
