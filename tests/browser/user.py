"""A person at one tab of a browser."""

import re

from playwright.sync_api import expect

from tests.support.stack import TOKEN

PHONE = {"width": 360, "height": 700}


class BrowserUser:
    """One browser tab. A console error fails the test, unless it matches `expected_errors`."""

    def __init__(self, browser, project):
        self.project, self.url = project, project.stack.api.url
        self.page = browser.new_page()
        self.page.set_default_timeout(60_000)
        self.errors, self.expected_errors = [], "(?!)"
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("dialog", lambda dialog: self.errors.append(dialog.message))
        self.page.on("console", self._record_console_error)

    def _record_console_error(self, message):
        if message.type in ("error", "warning") and not re.search(
            self.expected_errors, message.text
        ):
            self.errors.append(message.text)

    def sign_in(self, token=TOKEN, *, polling=False):
        """Open the link from `wakeful open`. Without `polling`, only events refresh the page."""
        if not polling:
            self.page.add_init_script("window.setInterval = () => {}")
        headers = {"Authorization": f"Bearer {token}"}
        code = self.project.stack.http.post(f"{self.url}/v1/sign-in-codes", headers=headers).json()
        self.page.goto(f"{self.url}/sign-in#code={code['code']}&project={self.project.name}")
        self.page.wait_for_url(f"{self.url}/projects/{self.project.name}")
        return self.page

    def visit(self, path):
        response = self.page.goto(f"{self.url}/projects/{self.project.name}/{path}".rstrip("/"))
        assert response.status == 200

    def press(self, name, within="body"):
        self.page.locator(within).get_by_role("button", name=name, exact=True).click()

    def press_twice(self, name, milliseconds, within="body"):
        """Click a button, and after this long click again without moving the pointer."""
        self.press(name, within)
        self.page.wait_for_timeout(milliseconds)
        self.page.mouse.down()
        self.page.mouse.up()

    def type_key(self, key):
        """Press a shortcut, once the button that it stands for takes presses."""
        expect(self.page.locator(f"[data-key={key}]")).not_to_have_attribute(
            "aria-disabled", "true"
        )
        self.page.keyboard.press(key)

    def follow_link(self, name):
        self.page.get_by_role("link", name=name).first.click()
        self.page.wait_for_load_state()

    def expect_toast(self, words):
        expect(self.page.locator("#toast")).to_contain_text(words)

    def expect_text(self, selector, words):
        expect(self.page.locator(selector)).to_contain_text(words)

    def assert_fits_phone(self):
        assert self.page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
