"""The settings form sends only what was edited, and refuses what cannot work."""

import re

import pytest
from playwright.sync_api import expect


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
    page.get_by_label("env", exact=True).fill("KEY=new")
    person.press("Save changes")
    person.expect_text("#settings .error", "Do only one.")
    page.get_by_label("env", exact=True).fill("")
    person.press("Save changes")
    expect(page.get_by_label("Remove it")).to_have_count(0)
    assert project.get()["settings"]["env"] == []


def test_a_menu_that_was_changed_back_does_not_undo_a_later_change(project, person):
    project.set(autonomy="auto")
    page = person.sign_in()
    person.visit("settings")
    for choice in ("manual", "auto"):
        page.get_by_label("autonomy").select_option(choice)
    project.set(autonomy="manual")
    expect(page.get_by_label("autonomy")).to_have_value("manual")
    page.get_by_label("agents", exact=True).fill("2")
    person.press("Save changes")
    person.expect_toast("Saved.")
    assert project.events("project.configured")[-1]["data"]["settings"] == ["agents"]


@pytest.mark.extended
def test_a_setting_that_cannot_work_is_refused_with_its_cause(project, person):
    project.repository.git("branch", "develop")
    page = person.sign_in()
    person.expected_errors = "400"
    before = project.get()["settings"]
    for name, value, cause in (
        ("base", "mian", 'no such branch. Did you mean "main"?'),
        ("deliver", "pr", "needs a forge"),
        ("folder", "nope", "main has no such folder"),
        ("notify", "not a url", "not an Apprise URL"),
        ("until", "2020-01-01T07:00", "has passed"),
        ("coder", "claude", "erases coder_command"),
    ):
        person.visit("settings")
        field = page.get_by_label(name, exact=True)
        field.select_option(value) if name in ("deliver", "coder") else field.fill(value)
        person.press("Save changes")
        person.expect_text("#settings .error", cause)
    assert project.get()["settings"] == before

    page.get_by_label("coder_command").fill("")
    page.get_by_label("base", exact=True).fill("develop")
    page.get_by_label("until").fill("8h")
    person.press("Save changes")
    person.expect_toast("Saved.")
    expect(page.get_by_label("until")).to_have_value(re.compile(r"T\d\d:\d\d:\d\d[+-]"))
    person.expect_text("#about-until", "On your clock")
    assert (project.get()["base"], project.get()["settings"]["coder"]) == ("develop", "claude")


def test_the_warning_about_wakeful_toml_outlasts_a_save(stack, project, person):
    body = {"repo": str(project.repository.path), "file_settings": {"agents": 3}}
    stack.http.post(f"{person.url}/v1/projects", json=body).raise_for_status()
    page = person.sign_in()
    person.visit("settings")
    page.get_by_label("agents", exact=True).fill("2")
    person.press("Save changes")
    person.expect_toast("Saved.")
    person.visit("settings")
    expect(page.get_by_label("agents", exact=True)).to_have_value("2")
    person.expect_text("#about-agents", "Set in wakeful.toml to 3")
