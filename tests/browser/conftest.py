"""Fixtures that use the dashboard as a person would. With `--all`, tests run in Firefox too."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.user import BrowserUser
from tests.dashboard.conftest import add_token  # noqa: F401
from tests.support.tiers import extended

# The shell is Chromium without its windows, and takes a third of the processor time.
PROGRAMS = {
    "chromium": ("chromium-headless-shell", "chromium"),
    "firefox": ("firefox-esr", "firefox"),
}
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "wakeful-test-browser"
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def stack(system_stack):
    system_stack.start()
    return system_stack


@pytest.fixture(scope="module", params=["chromium", *extended("firefox")])
def browser(stack, request):
    name, wait_on = request.param, stack.wait_on
    if (CACHE / name).exists():
        # The script has installed Playwright's own build, which Playwright finds by itself.
        options = {}
    elif program := next(filter(None, map(shutil.which, PROGRAMS[name])), None):
        # This channel drives a stock Firefox, and not Playwright's own build.
        options = {"executable_path": program, "channel": {"firefox": "moz-firefox"}.get(name)}
    else:
        pytest.skip(f"Run scripts/install-test-browser {name}")
    with ThreadPoolExecutor(1) as thread, pytest.MonkeyPatch.context() as patch:
        # Playwright keeps an event loop running in this thread, so the stack's needs another.
        patch.setattr(stack, "wait_on", lambda work: thread.submit(wait_on, work).result())
        with sync_playwright() as playwright:
            yield getattr(playwright, name).launch(**options)


@pytest.fixture
def person(browser, project):
    person = BrowserUser(browser, project)
    yield person
    person.page.close()
    assert person.errors == []
