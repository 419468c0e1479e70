"""The pages stay current, keep what a person is doing, and show nothing after a sign-out."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.user import PHONE

MARKUP = '<img src=x onerror="document.title=1"></pre></textarea><script>alert(1)</script>'
PAGES = ("", "review", "board", "stories", "graph", "timeline", "events", "settings", "add-task")
ASKING_CODER = (
    """grep -q "The answer" "$C/prompts/$K.$R" && work || result '{"question": "Which colour?"}'"""
)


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
    page.set_viewport_size(PHONE)

    def assert_escaped_and_narrow():
        assert page.locator("main img, main script").count() == 0
        person.assert_fits_phone()
        assert page.evaluate("document.querySelector('.tabs').scrollWidth") <= PHONE["width"]

    for path in PAGES:
        person.visit(path)
        if path == "settings":
            expect(page.get_by_label("model", exact=True)).to_have_value(MARKUP)
        elif path != "review":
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

    expect(page.get_by_role("button", name="Unblock")).to_be_disabled()


def test_an_answer_is_never_sent_to_a_later_question(project, person):
    project.add("paint", """result "{\\"question\\": \\"Question $R?\\"}\"""")
    project.run()
    page = person.sign_in()
    page.get_by_label("Answer for paint").fill("Half an ans")
    project.post("tasks/paint/unblock", note="From a terminal.")
    person.expect_text("#blocked-paint:not(.outdated)", "Question 2?")
    expect(page.locator("#blocked-paint:not(.outdated) textarea")).to_have_value("")
    person.expect_text(".outdated", "Question 1?")
    page.keyboard.press("Control+Enter")
    person.expect_toast("your last press did nothing")
    assert "another round" in project.refuses("tasks/paint/unblock", note="Late.", round=1)


def test_the_focus_follows_a_card_and_stays_near_a_row_that_goes(project, person):
    project.add("one", "exit 1")
    page = person.sign_in()
    person.visit("board")
    page.locator("#card-one a").focus()
    project.run()
    expect(page.locator("#column-blocked #card-one a")).to_be_focused()

    project.add("two", "exit 1")
    project.settle()
    person.visit("")
    page.locator("#blocked-one button").focus()
    project.post("tasks/one/cancel")
    expect(page.locator("#needs")).to_be_focused()


@pytest.mark.extended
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
    expect(page.locator("#notice-paused")).to_contain_text("Paused from the dashboard.")


@pytest.mark.extended
def test_a_page_catches_up_after_a_dropped_connection_and_an_api_restart(stack, project, person):
    page = person.sign_in()
    person.visit("events")
    person.expected_errors = "net::ERR_|connect"
    project.add("before")
    expect(page.locator("main")).to_contain_text("Do before")

    page.set_viewport_size(PHONE)
    header = page.locator("#top").bounding_box()
    stack.api.kill()
    expect(page.locator("#offline")).to_contain_text("does not answer")
    person.press("Resume")
    person.expect_toast("did not answer")
    assert page.locator("#top").bounding_box() == header
    assert page.locator("#offline").bounding_box()["y"] > header["height"]
    stack.api.start()
    keys = project.add_many(3)
    person.expect_toast("answers again")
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
    person.visit("review")
    expect(page.locator("button")).to_have_text(["Sign out"])

    stack.http.delete(f"{person.url}/v1/tokens/watcher")
    expect(page.locator("h1")).to_have_text("Sign in")


def test_typed_text_keeps_no_page_readable_after_a_sign_out(stack, project, person, add_token):
    project.add("secret", "exit 1")
    project.run()
    person.expected_errors = "401"
    page = person.sign_in(add_token("brief"))
    page.get_by_label("Note for secret").fill("Unsent")
    stack.http.delete(f"{person.url}/v1/tokens/brief")
    expect(page.locator("#sign-in")).to_be_visible()
    assert "secret" not in page.content()

    person.sign_in()
    page.evaluate("localStorage.clear()")
    person.press("Sign out")
    expect(page.locator("#sign-in")).to_be_visible()
