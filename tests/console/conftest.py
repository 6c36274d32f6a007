import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from penchant.settings import Settings
from tests.console.browsing import Console
from tests.processes import serving
from tests.serving import fill, train

expect.set_options(timeout=60_000)  # it only ends a test that would hang


@pytest.fixture(scope="module")  # Playwright keeps an event loop running, which other tests must not meet
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


@pytest.fixture
def open_console(browser):
    """Open a server's console. Whatever the test does, no script may fail, break the policy or leave the host."""
    opened = []

    def open_(server, **options):
        opened.append(Console(browser.new_page(**options), server))
        return opened[-1]

    yield open_
    for console in opened:
        console.page.context.close()
        assert console.faults == []


@pytest.fixture(scope="module")
def shared_server(browser, tmp_path_factory):
    """A server of the planted ratings, for the tests of one module that do not train."""
    with pytest.MonkeyPatch.context() as patch:
        for name in Settings.model_fields:
            patch.delenv(f"PENCHANT_{name.upper()}", raising=False)
        patch.setenv("PENCHANT_HOME", str(tmp_path_factory.mktemp("console")))
        patch.setenv("PENCHANT_API_KEY", "api")
        patch.setenv("PENCHANT_ADMIN_KEY", "admin+key/=")
        fill(Settings())
        train(Settings())
        with serving("--no-trainer") as server:
            patch.undo()
            yield server


@pytest.fixture
def console(open_console, shared_server):
    return open_console(shared_server).signed_in()
