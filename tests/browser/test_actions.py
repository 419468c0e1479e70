"""A press acts on what the person saw, and "Needs you" counts all that only they can move."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.user import PHONE
from tests.support.tiers import extended


@pytest.mark.parametrize("gap", [150, *extended(530)])
def test_the_second_click_of_a_double_click_acts_on_nothing(project, person, gap):
    project.add_many(2)
    project.add("x0", "exit 1")
    project.add("x1", "exit 1")
    project.run(autonomy="manual")
    for story in ("s0", "s1"):
        project.post("stories", key=story, title=story)
        project.add(f"of-{story}", story=story)
    page = person.sign_in()
    page.set_viewport_size({"width": 1200, "height": 1600})

    person.press_twice("Pause", gap)
    person.expect_toast(f"Paused {project.name}.")
    person.press_twice("Approve t0", gap)
    person.expect_toast("t0 is approved.")
    person.press_twice("Unblock", gap, within="#blocked-x0")
    person.expect_toast("x0 is back in the queue.")
    person.press_twice("Promote s0", 530)
    person.expect_toast("Promoted s0.")

    person.visit("stories")
    person.press("Back to draft s0")
    person.expect_toast("s0 is a draft again.")
    by_person = [(e["type"], e["task"]) for e in project.events() if e["actor"] == "user"][-5:]
    assert by_person == [
        ("project.paused", None),
        ("approval.granted", "t0"),
        ("task.unblocked", "x0"),
        ("story.promoted", None),
        ("story.demoted", None),
    ]
    assert project.get("report")["waits"]["of-s0"]["cause"] == "draft"


def test_a_task_that_waits_on_a_cancelled_one_says_so_everywhere(project, person):
    project.add("gone")
    project.add("next", after=["gone"])
    project.add("last", after=["next"])
    project.post("tasks/gone/cancel")
    project.run()
    page = person.sign_in()
    expect(page).to_have_title(re.compile(r"^\(1\) "))
    page.goto(person.url)
    person.expect_text(f"#project-{project.name} .badge", "1")
    for path, part in (("board", "#card-last"), ("graph", "#node-last"), ("tasks/last", "#wait")):
        person.visit(path)
        person.expect_text(part, "gone is cancelled.")
    person.visit("")
    person.press("Reopen gone")
    person.expect_text("#tiles", "Nothing waits for you")


def test_resuming_says_what_still_stops_the_work(project, person):
    project.add("one")
    project.set(until="2020-01-01T07:00")
    person.sign_in()
    person.press("Resume")
    person.expect_toast("The time in the until setting has passed.")
    person.expect_text("#tiles", "1 stopping the project")
    person.follow_link("Change it")
    expect(person.page.get_by_label("until")).to_be_in_viewport()


def test_a_task_that_is_out_of_budget_is_unblocked_with_a_new_one(project, person):
    project.add(
        "dear", """touch x.bad; [ $R = 1 ] || rm x.bad; work; result '{"cost_micros": 2000000}'"""
    )
    assert project.run(task_budget=1) == {"dear": "blocked"}
    page = person.sign_in()
    page.set_viewport_size(PHONE)
    person.expected_errors = "409"
    page.get_by_label("New total budget").fill("1.5")
    person.press("Unblock")
    person.expect_text("#unblock-dear .error", "so give more than that.")
    assert "--budget" not in page.locator("main").inner_text()
    person.assert_fits_phone()
    page.get_by_label("New total budget").clear()
    page.get_by_label("New total budget").fill("9")
    person.press("Unblock")
    person.expect_toast("dear is back in the queue.")
    project.until("dear", "done")


def test_a_new_task_is_made_to_come_after_chosen_ones(project, person):
    project.add_many(3)
    page = person.sign_in()
    person.visit("add-task")
    page.get_by_label("Title", exact=True).fill("Last")
    page.get_by_label("Comes after").fill("t0")
    page.get_by_text("Choose the tasks").click()
    page.get_by_label("Filter the tasks").fill("T2")
    expect(page.get_by_role("checkbox")).to_have_count(1)
    page.get_by_role("checkbox").check()
    person.press("Add the task")
    expect(page.locator("h1")).to_have_text("Last")
    assert project.task("last")["after"] == ["t0", "t2"]
