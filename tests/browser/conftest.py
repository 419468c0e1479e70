"""Fixtures that use the dashboard as a person would. With `--all`, tests run in Firefox too."""

import shutil
from concurrent.futures import ThreadPoolExecutor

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
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def stack(system_stack):
    system_stack.start()
    return system_stack


@pytest.fixture(scope="module", params=["chromium", *extended("firefox")])
def browser(stack, request):
    name, wait_on = request.param, stack.wait_on
    if not (program := next(filter(None, map(shutil.which, PROGRAMS[name])), None)):
        pytest.skip(f"Run scripts/install-test-browser {name}")
    # This channel drives a stock Firefox, and not Playwright's own build.
    options = {"channel": "moz-firefox"} if name == "firefox" else {}
    with ThreadPoolExecutor(1) as thread, pytest.MonkeyPatch.context() as patch:
        # Playwright keeps an event loop running in this thread, so the stack's needs another.
        patch.setattr(stack, "wait_on", lambda work: thread.submit(wait_on, work).result())
        with sync_playwright() as playwright:
            yield getattr(playwright, name).launch(executable_path=program, **options)


@pytest.fixture
def person(browser, project):
    person = BrowserUser(browser, project)
    yield person
    person.page.close()
    assert person.errors == []
