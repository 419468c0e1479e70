"""The morning's review, from the first task to the merge."""

import shlex
import sys

import pytest
from playwright.sync_api import expect

from tests.browser.user import PHONE
from tests.system.test_flags_and_holds import OBSOLETE, REMOVE, TESTS

ASKS = """grep -q "The answer" "$C/prompts/$K.$R" && work || result '{"question": "Which one?"}'"""
FLAGGED = "work; result '{\"question\": '"


def test_a_night_is_reviewed_and_merged_with_the_keyboard(project, person):
    project.repository.commit({"test_shop.py": TESTS + OBSOLETE})
    project.add("plain", """work; result '{"follow_ups": [{"title": "Do more"}]}'""")
    project.add("wrong")
    project.add("rough", 'echo "$R" > rough.txt')
    project.add("flagged", FLAGGED)
    project.add("held", REMOVE)
    project.add("asks", ASKS)
    project.run(base="main")
    project.post("pause")
    page = person.sign_in(polling=True)
    person.follow_link("Review")
    order = ("asks", "held", "flagged", "plain", "wrong", "rough")
    expect(page.locator("#queue li")).to_contain_text([f"Do {key}" for key in order])

    def write_note(text):
        page.keyboard.press("r")
        page.keyboard.type(text)

    write_note("The red one.")
    page.keyboard.press("Control+Enter")
    person.expect_text("#review-held #approval", "test_obsolete")
    expect(page.locator("h1")).to_be_focused()
    write_note("Good riddance.")
    page.keyboard.press("Escape")
    person.type_key("p")
    person.expect_text("#review-flagged #flags", "unreadable-result")
    person.expect_text("#diff", "+flagged")
    person.expect_text("#gates", "secops")
    person.type_key("a")
    person.expect_text("#review-plain #follow-ups", "Do more")
    person.type_key("s")
    person.expect_text("h1", "Do wrong")
    page.wait_for_load_state()
    page.keyboard.press("v")
    page.keyboard.press("Tab")
    expect(page.locator("#revert button")).to_be_enabled()
    page.keyboard.press("Enter")
    person.expect_text("h1", "Do rough")
    write_note("Once more.")
    page.keyboard.press("Control+Enter")
    person.expect_text("#revised", "rough")

    statuses = project.run()
    assert (statuses["wrong"], statuses["asks"], statuses["held"]) == ("reverted", "done", "done")
    page.reload()
    expect(page.locator("#unaccepted a")).to_have_text(["plain", "rough", "asks"])
    merge = page.get_by_role("button", name="Merge into main")
    project.add("late")
    person.expect_text("#unaccepted", "late")
    expect(page.get_by_text("The work has changed")).to_be_visible()
    merge.press("Enter")
    person.expect_toast("did nothing")
    person.follow_link("Read it again")
    expect(page.get_by_text("The work has changed")).to_be_hidden()
    expect(merge).to_be_enabled()
    merge.press("Enter")
    person.expect_text("#merge-request", "Merged 6 commits into main.")
    person.expect_text("#merge", "There is nothing to merge")
    assert project.repository.tip("main") == project.repository.tip()
    assert (project.repository.path / "rough.txt").read_text() == "2\n"
    for key, note in (("asks", "Which one?\nThe answer: The red one."), ("held", "Good riddance.")):
        person.visit(f"tasks/{key}")
        person.expect_text("#notes", note)


@pytest.mark.extended
def test_a_line_that_no_test_runs_is_marked_and_a_phone_can_review_it(project, person):
    project.repository.commit({"test_shop.py": TESTS, ".gitignore": "__pycache__\n"})
    code = "def price(n):\n    if n < 0:\n        raise ValueError(n)\n    return n\n"
    test = "import shop\n\n\ndef test_price():\n    assert shop.price(2) == 2\n"
    project.add(
        "price", f"printf {shlex.quote(code)} > shop.py; printf {shlex.quote(test)} > test_price.py"
    )
    project.add("other", after=["price"])
    project.scripts.write("other", "echo Prices. >> README.md")
    project.run(test=f"{sys.executable} -m pytest -p no:cacheprovider --disable-plugin-autoload")
    page = person.sign_in()
    page.set_viewport_size(PHONE)
    person.visit("review?task=price")
    expect(page.locator(".untested span")).to_have_text(["+        raise ValueError(n)"])
    expect(page.get_by_role("button", name="Accept price")).to_be_in_viewport()
    person.assert_fits_phone()

    person.press_twice("Accept price", 530)
    person.expect_text("h1", "Do other")
    person.expect_toast("price is accepted.")
    page.go_back()
    person.expect_text("#title", "Accepted")
    assert [event["task"] for event in project.events("task.reviewed")] == ["price"]


@pytest.mark.extended
def test_a_press_is_ignored_just_after_a_load_and_once_the_work_is_replaced(project, person):
    project.add("rough", 'echo "$R" > rough.txt')
    project.run()
    page = person.sign_in()
    # The page's clock stands still, so the press is early however slow the machine is.
    page.add_init_script("window.clock = 0; performance.now = () => window.clock")
    person.visit("review")
    page.keyboard.press("a")
    person.expect_toast("did nothing")

    project.ask_gates("tasks/rough/revise", note="Again.")
    person.expect_text("#diff", "+2")
    person.expect_text("#title", "Passed")
    expect(page.get_by_text("The work has changed")).to_be_visible()
    page.evaluate("window.clock = 1e6; document.getElementById('toast').textContent = ''")
    page.keyboard.press("a")
    person.expect_toast("did nothing")
    assert not project.task("rough")["accepted"]
