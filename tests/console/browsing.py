"""A browser tab on a server's console."""

from playwright.sync_api import expect

PHONE = {"width": 360, "height": 740}
UNTIL_DRAWN = """async () => {
    const deadline = Date.now() + 60_000;
    do {
        await new Promise(requestAnimationFrame);
        if (Date.now() > deadline) throw new Error("the page is still loading");
    } while (document.querySelector(".loading, penchant-chart:not(:has(.trace))"));
}"""


class Console:
    def __init__(self, page, server):
        self.page, self.server, self.faults = page, server, []
        self.key = server.client.headers["Authorization"].removeprefix("Bearer ")
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: self.faults.append(error.stack))
        page.on("console", self._note_message)
        page.on("request", self._note_request)

    def signed_in(self):
        self.page.goto(f"{self.server.url}/#key={self.key}")
        expect(self.page.locator("h1")).to_have_text("Overview")
        return self

    def visit(self, address):
        """Go to a page, and wait until all of it is drawn."""
        self.page.goto(f"{self.server.url}/#/{address}")
        self.page.evaluate(UNTIL_DRAWN)

    def card(self, title):
        return self.page.get_by_role("region", name=title, exact=True)

    def button(self, label):
        return self.page.get_by_role("button", name=label, exact=True)

    def total(self, name):
        return self.page.locator(".totals div", has_text=name).locator("dd")

    def search(self, text):
        """Choose the first match, by keyboard."""
        self.page.get_by_role("combobox", name="Find").fill(text)
        self.page.keyboard.press("Enter")

    def point_at(self, target):
        """Move the mouse onto a mark of a chart, which Plotly covers with a pane of its own."""
        target.scroll_into_view_if_needed()
        box = target.bounding_box()
        self.page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

    def scrolls_sideways(self):
        return self.page.evaluate("document.documentElement.scrollWidth > innerWidth")

    def _note_message(self, message):
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            self.faults.append(message.text)

    def _note_request(self, request):
        if not request.url.startswith(f"{self.server.url}/") or self.key in request.url:
            self.faults.append(request.url)
