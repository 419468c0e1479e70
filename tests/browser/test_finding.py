"""What a person looks for is found, and is on the screen."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.user import PHONE


@pytest.mark.extended
def test_the_board_filters_by_words_and_story_and_its_form_follows_back(project, person):
    project.post("stories", key="speed", title="Speed", ready=True)
    project.add("head", title="Überschrift ändern")
    project.add("fast", title="Cache the parsed query", story="speed")
    page = person.sign_in()
    person.visit("board")
    search, cards = page.get_by_label("Search keys and titles"), page.locator(".card .key")
    for typed, found in (("überschrift", "head"), ("query cache ", "fast")):
        search.fill(typed)
        person.press("Find")
        expect(cards).to_have_text([found])
    page.go_back()
    expect(cards).to_have_text(["head"])
    expect(search).to_have_value("überschrift")
    search.fill("")
    page.get_by_label("Story").select_option("speed")
    person.press("Find")
    expect(cards).to_have_text(["fast"])


def test_a_centred_task_and_its_obstacle_are_drawn_and_it_is_on_a_phones_screen(project, person):
    project.add("centre", after=project.add_many(18))
    project.stack.sql(
        """UPDATE tasks SET status = 'done', landed = 'a' WHERE project = $1
           AND key NOT IN ('t17', 'centre')""",
        project.id,
    )
    project.post("tasks/t17/cancel")
    page = person.sign_in()
    page.set_viewport_size(PHONE)
    person.visit("graph?task=CENTRE+")
    person.expect_text("#node-t17", "Cancelled")
    expect(page.locator(".node.centre")).to_be_in_viewport(ratio=0.99)


def test_a_long_night_has_a_readable_label_and_a_cost_for_every_attempt(stack, project, person):
    project.add_many(40)
    stack.sql(
        """WITH made AS (
               INSERT INTO attempts (id, task, agent, partial, started_at, ended_at, outcome,
                                     reason, counts)
               SELECT gen_random_uuid(), id, 'dev-' || id % 2, false, at, at + '60s', 'done', '',
                      false
               FROM tasks, LATERAL (SELECT now() - CASE key WHEN 't0' THEN interval '8h'
                   ELSE (substr(key, 2)::int + 2) * interval '1 min' END AS at) t
               WHERE project = $1 RETURNING *),
           ran AS (INSERT INTO rounds (id, attempt, task, number, host, worktree, started_at,
                                       ended_at, ending)
                   SELECT gen_random_uuid(), id, task, 1, '', '', started_at, ended_at, 'finished'
                   FROM made WHERE task = (SELECT min(task) FROM made))
           INSERT INTO costs SELECT gen_random_uuid(), $1, task, id, 250000 FROM made""",
        project.id,
    )
    page = person.sign_in()
    page.set_viewport_size(PHONE)
    person.visit("timeline")
    person.assert_fits_phone()
    boxes = page.locator(".lane a text").evaluate_all(
        "labels => labels.map((label) => label.getBoundingClientRect().toJSON())"
    )
    assert len(boxes) == 40 and all(box["width"] > 5 for box in boxes)
    for index, a in enumerate(boxes):
        assert all(
            a["right"] <= b["left"] or b["right"] <= a["left"] or abs(a["top"] - b["top"]) > 11
            for b in boxes[:index]
        )
    expect(page.locator("#attempts tbody a")).to_have_count(40)
    person.expect_text("#by-agent", re.compile(r"All agents\s+40\s+40 min\s+at least \$10.00"))
    colours = page.locator("#legend span:not(.ring)").evaluate_all(
        "keys => keys.map((key) => getComputedStyle(key, '::before').backgroundColor)"
    )
    assert len(set(colours)) == len(colours)
    person.visit("board")
    person.expect_text("#card-t0", "at least $0.25")
