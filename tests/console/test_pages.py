"""Signing in, and the pages that only read."""

import re
from itertools import combinations

import pytest
from playwright.sync_api import expect

from tests.console.browsing import PHONE

pytestmark = pytest.mark.slow


def titles(answer):
    return [entry["title"] for entry in answer["items"]]


def test_a_link_signs_in_this_tab_and_leaves_no_key_in_the_address(console):
    page = console.page
    assert page.url == f"{console.server.url}/#/"
    assert page.evaluate("[localStorage.length, document.cookie]") == [0, ""]
    page.reload()
    expect(console.total("Users")).to_have_text("60")
    console.button("Sign out").click()
    expect(page.get_by_label("Admin key")).to_be_focused()
    assert page.evaluate("sessionStorage.length") == 0


def test_only_the_admin_key_signs_in_and_the_address_is_kept(open_console, shared_server):
    console = open_console(shared_server)
    console.visit("models")
    page = console.page
    for key, refusal in [("api", "needs the admin key"), ("ключ", "not accepted")]:
        page.get_by_label("Admin key").fill(key)
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text(refusal)
    page.get_by_label("Admin key").fill(console.key)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Version v1")).to_be_visible()


def test_the_overview_and_the_models_show_what_training_measured(console):
    (version,) = console.server.get("/v1/admin/models")["models"]
    expect(console.total("Ratings")).to_have_text(f"{version['ratings']:,}")
    expect(console.card("Active version")).to_contain_text(f"{version['rmse']:#.4g}")
    expect(console.card("Active version")).to_contain_text(f"{version['baseline_rmse']:#.4g}")
    expect(console.card("Spread of ratings").locator(".point")).to_have_count(5)
    console.page.get_by_role("link", name="v1").click()
    expect(console.page.locator(".heading.minor")).to_contain_text("Accepted")
    expect(console.card("Blend").locator("tbody tr")).to_contain_text(["als-bias"])
    expect(console.card("Learning curves").locator(".legendtext")).to_have_text(["als-bias"])


def test_a_user_found_by_keyboard_has_ratings_beside_recommendations(console):
    console.visit("explore/users")
    page = console.page
    page.get_by_role("combobox").fill("5")
    expect(page.get_by_role("option").first).to_have_text("5")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="User 50")).to_be_visible()

    answer = console.server.get("/v1/recommendations", user="50", explain=True)
    rows = console.card("Recommendations").get_by_role("listitem")
    expect(rows.get_by_role("link")).to_have_text(titles(answer))
    first = answer["items"][0]
    low, high = console.server.get("/v1/predictions", user="50", item=first["item"])["interval"]
    expect(rows.first).to_contain_text(f"{low:.1f} to {high:.1f}")
    expect(rows.first).to_contain_text(f"Because of {first['because'][0]['title']}")


def test_a_users_ratings_can_be_reordered_and_lengthened(console):
    console.visit("explore/users?user=1")
    stored = sorted(each["rating"] for each in console.server.get("/v1/ratings", user="1")["ratings"])
    shown = console.card("Ratings").locator("strong")
    expect(shown).to_have_text([f"{rating:g}" for rating in stored[::-1][:14]])
    console.page.get_by_label("Order of ratings").select_option("lowest")
    console.button("Show more").click()
    expect(shown).to_have_text([f"{rating:g}" for rating in stored])


def test_an_item_found_by_title_has_neighbours(console):
    console.visit("explore/items")
    console.search("no such title")
    expect(console.page.get_by_text("Nothing matches.")).to_be_visible()
    console.search("golden GARD")
    expect(console.page.get_by_role("heading", name="The Golden Garden")).to_be_visible()
    expected = titles(console.server.get("/v1/similar-items", item="2", n=12))
    expect(console.card("Neighbours").get_by_role("link")).to_have_text(expected)


def test_a_visitors_list_follows_each_rating_and_nothing_is_stored(console):
    def expect_list(*ratings):
        body = {"ratings": [{"item": item, "rating": rating} for item, rating in ratings]}
        expected = titles(console.server.client.post("/v1/recommendations", json=body).json())
        expect(console.card("Your recommendations").get_by_role("link")).to_have_text(expected)
        return expected

    console.visit("explore/visitor")
    newcomers = expect_list()
    console.page.get_by_role("radiogroup", name="The Golden Garden").get_by_label("Rate 5").check()
    assert expect_list(("2", 5)) != newcomers
    console.search("40")
    expect(console.page.get_by_label("Rate 1").first).to_be_focused()
    console.page.keyboard.press("ArrowRight")
    expect_list(("2", 5), ("40", 2))
    console.button("Clear the rating of The Golden Garden").click()
    expect_list(("40", 2))
    console.button("Start over").click()
    expect_list()
    assert console.server.get("/v1/admin/overview")["changes_since_training"] == 0


def test_the_map_labels_without_overlap_and_answers_hover_click_zoom_and_search(console):
    console.visit("map")
    page, items = console.page, console.server.get("/v1/admin/map")["items"]
    dots, labels = page.locator(".trace").first.locator(".point"), page.locator(".textpoint")
    expect(dots).to_have_count(len(items))
    expect(labels.first).to_have_text(items[0]["title"])
    at_first = labels.all_text_contents()
    boxes = labels.evaluate_all("labels => labels.map(label => label.getBoundingClientRect().toJSON())")
    for a, b in combinations(boxes, 2):
        assert a["right"] < b["left"] or b["right"] < a["left"] or a["bottom"] < b["top"] or b["bottom"] < a["top"]

    console.point_at(dots.first)
    expect(page.locator(".hovertext")).to_contain_text(items[0]["title"])
    page.mouse.down()
    page.mouse.up()
    expect(page.locator("aside h2")).to_have_text(items[0]["title"])
    console.button("Clear").click()
    for _ in range(3):
        console.button("Zoom in").click()
    expect(labels).not_to_have_text(at_first)
    console.button("Reset").click()
    expect(labels).to_have_text(at_first)

    console.search(items[-1]["title"])
    expect(labels.first).to_have_text(items[-1]["title"])
    expect(page).to_have_url(re.compile(f"#/map\\?item={items[-1]['item']}$"))


def test_what_is_missing_is_said(console):
    for address, words in {
        "nowhere": "There is no such page",
        "explore/items?item=nothing": "There is no item 'nothing'",
        "explore/users?user=nobody": "the list for a newcomer",
        "models?version=v9": "There is no v9",
    }.items():
        console.visit(address)
        expect(console.page.locator("main")).to_contain_text(words)


def test_a_page_recovers_from_a_lost_connection(console):
    console.visit("")
    console.page.context.set_offline(True)
    expect(console.page.get_by_role("alert")).to_contain_text("out of date")
    console.page.get_by_role("link", name="Models").click()
    expect(console.button("Try again")).to_be_visible()
    console.page.context.set_offline(False)
    console.button("Try again").click()
    expect(console.card("Blend")).to_be_visible()


def test_every_page_fits_a_phone_in_the_dark(open_console, shared_server):
    console = open_console(shared_server, viewport=PHONE, color_scheme="dark").signed_in()
    for address in ("", "models", "explore/users?user=1", "explore/items?item=1", "explore/visitor", "map"):
        console.visit(address)
        assert not console.scrolls_sideways(), address
    label = console.page.locator(".textpoint text").first
    expect(label).to_have_css("fill", console.page.evaluate("getComputedStyle(document.body).color"))
    console.page.emulate_media(color_scheme="light")
    expect(label).to_have_css("fill", console.page.evaluate("getComputedStyle(document.body).color"))
