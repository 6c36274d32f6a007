"""How long the console's pages take to draw, on a synthetic store of 1,000,000 items. It needs chromium on PATH."""

import argparse
import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from benchmarks.measure import command, print_table, timed
from penchant.domain.scale import DEFAULT_SCALE
from penchant.settings import Settings
from penchant.store import Store
from penchant_trainer.synthetic import plant
from tests.console.browsing import Console
from tests.processes import serving

USERS, ITEMS, RATINGS = 50_000, 1_000_000, 2_000_000
PAGES = ("models", "explore/users?user=1", "explore/items?item=1", "explore/visitor", "map", "")
REPEATS = 3


def make_store() -> None:
    planted = plant(USERS, ITEMS, RATINGS)
    with Store.open(Settings()) as store:
        store.imports.ratings(planted.ratings, DEFAULT_SCALE)
        store.imports.items(planted.items)
    command("train", "--model", "als-bias", "--param", "rank=4", "--param", "iterations=3")


def measure(console: Console) -> list[tuple[str, float]]:
    def draw(address: str) -> float:
        console.visit("nowhere")
        return timed(lambda: console.visit(address))[0]

    def search() -> None:
        console.page.get_by_role("combobox").clear()
        console.page.get_by_role("combobox").fill("golden garden 77")
        console.page.get_by_role("listbox").wait_for()

    rows = [("first visit, with the chart library", timed(lambda: console.signed_in().visit(""))[0])]
    rows += [(address or "overview", min(draw(address) for _ in range(REPEATS))) for address in PAGES]
    console.visit("explore/items")
    return [*rows, ("search by title", timed(search, REPEATS)[0])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="where to keep the trained store for another run")
    with TemporaryDirectory() as scratch:
        home = parser.parse_args().keep or Path(scratch, "home")
        for name in Settings.model_fields:  # never the developer's own store
            os.environ.pop(f"PENCHANT_{name.upper()}", None)
        os.environ["PENCHANT_HOME"] = str(home)
        if not home.exists():
            make_store()
        with serving("--no-trainer") as server, sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
            rows = measure(Console(browser.new_page(), server))
    print_table(["page", "seconds until drawn"], [(page, f"{seconds:.2f}") for page, seconds in rows])


if __name__ == "__main__":
    main()
