import os
import shutil

import pytest
from play.harness import PRESS_CLOCK, Api, Server, Tab
from playwright.sync_api import expect, sync_playwright

LAPTOP, PHONE = (1366, 650), (375, 667)

expect.set_options(timeout=30_000)


@pytest.fixture
def api(tmp_path):
    api = Api(tmp_path)
    yield api
    api.file.close()


@pytest.fixture
def server(tmp_path):
    server = Server(tmp_path)
    yield server
    server.stop()


@pytest.fixture(scope="module")
def browser():
    """The Chromium that SCORPION_CHROMIUM names, or one on the PATH, or Playwright's own.

    Playwright runs an event loop in this thread, so it is stopped before other modules' tests.
    """
    names = ("chromium", "chromium-browser", "google-chrome")
    found = os.environ.get("SCORPION_CHROMIUM") or next(
        filter(None, map(shutil.which, names)), None
    )
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found, args=["--disable-gpu"])


@pytest.fixture
def new_tab(browser, server):
    """Opens tabs. Afterwards, none may have had a script error or called on another server."""
    contexts, faults = [], []

    def new_tab(*, phone=False, size=None, beside=None, motion=False):
        if beside is None:
            width, height = size or (PHONE if phone else LAPTOP)
            screen = {"viewport": {"width": width, "height": height}}
            screen |= {"has_touch": phone, "is_mobile": phone}
            reduced = "no-preference" if motion else "reduce"
            contexts.append(browser.new_context(**screen, reduced_motion=reduced))
        page = (beside.page.context if beside else contexts[-1]).new_page()
        page.add_init_script(PRESS_CLOCK)
        page.on("pageerror", faults.append)
        page.on("request", lambda sent: sent.url.startswith(server.url) or faults.append(sent.url))
        page.on(
            "console", lambda line: "Content Security" in line.text and faults.append(line.text)
        )
        return Tab(page, server, touch=phone)

    yield new_tab
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def tab(new_tab):
    return new_tab()
