"""Uses the dashboard as a person would, in real Chromium."""

import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.stack import TOKEN

# The shell is Chromium without its windows, and takes a third of the processor time.
CHROMIUM = shutil.which("chromium-headless-shell") or shutil.which("chromium")

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Run scripts/install-test-browser")
expect.set_options(timeout=60_000)

MARKUP = '<img src=x onerror="document.title=1"></pre></textarea><script>alert(1)</script>'
PAGES = ("", "board", "stories", "graph", "timeline", "events", "settings", "add-task")
ASKING_CODER = (
    """grep -q "The answer" "$C/prompts/$K.$R" && work || result '{"question": "Which colour?"}'"""
)


@pytest.fixture(scope="module")
def stack(system_stack):
    system_stack.start()
    return system_stack


@pytest.fixture(scope="module")
def browser(stack):
    wait_on = stack.wait_on
    with ThreadPoolExecutor(1) as thread, pytest.MonkeyPatch.context() as patch:
        # Playwright keeps an event loop running in this thread, so the stack's needs another.
        patch.setattr(stack, "wait_on", lambda work: thread.submit(wait_on, work).result())
        with sync_playwright() as playwright:
            yield playwright.chromium.launch(executable_path=CHROMIUM)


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

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def follow_link(self, name):
        self.page.get_by_role("link", name=name).first.click()
        self.page.wait_for_load_state()

    def expect_toast(self, words):
        expect(self.page.locator("#toast")).to_contain_text(words)


@pytest.fixture
def person(browser, project):
    person = BrowserUser(browser, project)
    yield person
    person.page.close()
    assert person.errors == []


def test_a_tripped_agent_is_rearmed_a_question_answered_and_the_task_lands(project, person):
    project.add("bad", "seq 1000; echo no luck; exit 1")
    project.add("paint", ASKING_CODER, title="Paint the shed")
    project.set(max_consecutive_blocked=1)
    page = person.sign_in()
    page.evaluate("window.sameLoad = true")
    person.press("Resume")
    expect(page.locator("#tripped-dev-main")).to_contain_text("no luck")
    expect(page.locator("#agent-dev-main")).to_contain_text("1 of 1")
    expect(page).to_have_title(re.compile(r"^\(2\) "))
    assert page.evaluate("window.sameLoad")
    for part in ("#blocked-bad .message", "#latest .is-blocked"):
        shown = page.locator(part).last.inner_text()
        assert shown.endswith("no luck") and shown.count("\n") < 5

    person.follow_link("Settings")
    page.get_by_label("max_consecutive_blocked").fill("5")
    person.press("Save changes")
    person.expect_toast("Saved.")
    assert project.agent()["max_consecutive_blocked"] == 5
    assert project.agent()["state"] == "idle_tripped"

    person.follow_link("Overview")
    page.evaluate("window.sameLoad = true")
    person.press("Rearm dev-main")
    expect(page.locator("#blocked-paint")).to_contain_text("Which colour?")
    expect(page.locator("#tripped-dev-main")).to_have_count(0)
    expect(page.locator("#tiles")).to_contain_text("1 to answer, 1 blocked")
    page.get_by_label("Answer for paint").fill("  ")
    person.press("Answer")
    expect(page.get_by_label("Answer for paint")).to_be_focused()
    page.keyboard.type("Green")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#latest")).to_contain_text(re.compile(r"paint\s+Landed as"))
    expect(page.locator("#blocked-paint")).to_have_count(0)
    assert page.evaluate("window.sameLoad")
    assert "The answer: Green" in project.scripts.prompt("paint", 2)
    assert project.repository.landed() == ["paint"]
    assert [event["data"]["by"] for event in project.events("dev.rearmed")] == ["owner"]

    # The coder reported no cost, which says nothing of the days after.
    assert re.search(r"24 hours\s+unknown", page.locator("#tiles").inner_text())
    project.stack.sql(
        """UPDATE rounds SET ended_at = ended_at - interval '25 hours'
           WHERE task IN (SELECT id FROM tasks WHERE project = $1)""",
        project.id,
    )
    person.press("Pause")
    expect(page.locator("#tiles")).to_contain_text(re.compile(r"24 hours\s*\$0.00"))


def test_markup_shows_as_text_and_no_page_is_wider_than_a_phone(project, person):
    key = "<i>\"a'#?%&"
    (project.scripts.folder / "markup").write_text(f"{MARKUP}\n")
    project.scripts.write("default", 'cat "$C/markup" | tee "<b>.html"')
    project.post("stories", key="story", title=MARKUP, description=MARKUP, ready=True)
    project.add(key, title=MARKUP, description="x" * 300 + MARKUP, story="story")
    project.add("fails", 'cat "$C/markup"; exit 1', after=[key])
    assert project.run(model=MARKUP) == {key: "done", "fails": "blocked"}
    page = person.sign_in()
    page.set_viewport_size({"width": 360, "height": 700})

    def assert_escaped_and_narrow():
        assert page.locator("main img, main script").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert page.evaluate("document.querySelector('.tabs').scrollWidth") == 360

    for path in PAGES:
        person.visit(path)
        if path == "settings":
            expect(page.get_by_label("model", exact=True)).to_have_value(MARKUP)
        elif path != "add-task":
            expect(page.locator("main")).to_contain_text(MARKUP)
        assert_escaped_and_narrow()
    person.visit("board")
    page.locator("#column-done a").click()
    for part in ("h1", "#description", "#log", "#diff"):
        expect(page.locator(part)).to_contain_text(MARKUP)
    expect(page.locator("#diff summary")).to_contain_text("<b>.html")
    expect(page.locator("#gates")).to_contain_text("secops")
    assert_escaped_and_narrow()

    page.get_by_text("Revert this task").click()
    person.press("Revert")
    expect(page.locator("#title")).to_contain_text("Reverted")
    assert_escaped_and_narrow()


def test_an_update_keeps_what_is_typed_and_where_the_focus_is(project, person):
    project.scripts.write("default", "exit 1")
    project.add_many(2)
    project.run()
    project.post("pause")
    page = person.sign_in()
    note = page.get_by_label("Note for t1")
    note.press_sequentially("Try the other way")
    page.keyboard.press("Home")

    project.post("tasks/t0/cancel")
    expect(page.locator("#blocked-t0")).to_have_count(0)
    page.keyboard.type("Please: ")
    project.post("tasks/t1/unblock")
    expect(page.locator(".outdated")).to_be_visible()
    expect(note).to_have_value("Please: Try the other way")
    expect(note).to_be_focused()

    person.expected_errors = "409"
    person.press("Unblock")
    expect(page.locator("#unblock-t1 .error")).to_have_text(project.refuses("tasks/t1/unblock"))


def test_settings_send_only_what_was_edited_and_show_a_refusal(project, person):
    project.set(env=["KEY=hush"], mount=["/opt"], agents=2)
    page = person.sign_in()
    person.visit("settings")
    person.expected_errors = "400"
    person.press("Save changes")
    person.expect_toast("Saved.")
    page.get_by_label("daily_budget").fill("plenty")
    person.press("Save changes")
    expect(page.locator("#settings .error")).to_contain_text("must be an amount in dollars")
    assert page.locator("#toast").inner_text() == ""

    page.get_by_label("daily_budget").fill("12.50")
    page.get_by_label("agents", exact=True).fill("")
    page.get_by_label("protect").fill("a b\nc")
    page.get_by_label("autonomy").select_option("manual")
    project.activate(max_gate_corrections=7)
    expect(page.get_by_label("max_gate_corrections")).to_have_value("7")
    person.press("Save changes")
    person.expect_toast("Saved.")
    wanted = {"daily_budget_micros": 12_500_000, "agents": 1, "protect": ["a b", "c"]}
    kept = {"env": ["KEY=hush"], "mount": ["/opt"], "max_gate_corrections": 7}
    assert (wanted | kept | {"autonomy": "manual"}).items() <= project.get()["settings"].items()

    page.get_by_label("Remove it").check()
    person.press("Save changes")
    expect(page.get_by_label("Remove it")).to_have_count(0)
    assert project.get()["settings"]["env"] == []


def test_a_person_adds_tasks_and_agents_promotes_watches_cancels_and_approves(project, person):
    project.post("stories", key="later", title="Later")
    script = r"echo first; pass one; printf '10%%\rsecond\r\n'; pass two"
    project.add("slow", script, story="later")
    project.scripts.write("quick", "pass quick; work")
    for name in ("one", "two", "quick"):
        project.scripts.hold(name)
    project.activate(autonomy="manual")
    page = person.sign_in(polling=True)
    person.follow_link("Add a task")
    page.get_by_label("Title").fill("Quick")
    page.keyboard.press("Enter")
    expect(page.locator("#title")).to_contain_text("In progress")

    person.follow_link("Overview")
    person.press("Promote later")
    person.press("Add an agent to main")
    expect(page.locator("#agent-dev-main-2")).to_contain_text("Do slow")
    person.follow_link("Do slow")
    expect(page.locator("#log")).to_contain_text("first")
    project.scripts.release("one")
    expect(page.locator("#log")).to_contain_text(re.compile(r"first\nsecond\n"))
    page.get_by_text("Cancel this task").click()
    person.press("Cancel it")
    expect(page.locator("#title")).to_contain_text("Cancelled")

    person.follow_link("Overview")
    project.scripts.release("quick")
    person.press("Approve quick")
    project.until("quick", "done")
    person.press("Pause")
    expect(page.locator("#paused")).to_contain_text("Paused from the dashboard.")


def test_a_page_catches_up_after_a_dropped_connection_and_an_api_restart(stack, project, person):
    page = person.sign_in()
    person.visit("events")
    person.expected_errors = "net::ERR_"
    project.add("before")
    expect(page.locator("main")).to_contain_text("Do before")

    page.context.set_offline(True)
    stack.api.kill()
    expect(page.locator("#offline")).to_contain_text("does not answer")
    stack.api.start()
    keys = project.add_many(3)
    page.context.set_offline(False)
    expect(page.locator("#offline")).to_be_empty()
    project.add("after")
    expect(page.locator(".events .key")).to_have_text(["after", *reversed(keys), "before"])


def test_a_read_only_token_sees_no_actions_and_is_signed_out_when_revoked(
    stack, project, person, add_token
):
    project.add("one")
    token, page = add_token("watcher", read_only=True), person.page
    person.expected_errors = "401"
    page.add_init_script("window.setInterval = () => {}")
    page.goto(f"{person.url}/projects/{project.name}/tasks/one")
    page.get_by_label("Token").fill("wrong")
    person.press("Sign in")
    expect(page.get_by_role("alert")).to_contain_text("not a token of this api")
    page.get_by_label("Token").fill(token)
    person.press("Sign in")
    expect(page.locator("h1")).to_have_text("Do one")
    expect(page.locator("button, summary")).to_have_text(["Sign out"])

    stack.http.delete(f"{person.url}/v1/tokens/watcher")
    expect(page.locator("h1")).to_have_text("Sign in")
