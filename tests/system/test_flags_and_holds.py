"""Warnings and holds, from the coder's round to the morning's decision."""

from tests.dashboard.test_pages import fetch_page
from tests.support.audit import audit

TESTS = "def test_kept():\n    assert 1 + 1 == len('ab')\n"
OBSOLETE = "\n\ndef test_obsolete():\n    assert sorted([2, 1]) == [1, 2]\n"
REMOVE = """sed -i '3,$d' test_shop.py; result '{"summary": "The feature is gone."}'"""


def test_a_held_task_waits_for_approval_and_then_lands_with_no_further_round(project, cli):
    project.repository.commit({"test_shop.py": TESTS + OBSOLETE})
    project.add("remove", REMOVE)
    project.add("other")
    project.add("later", after=["remove"])
    assert project.run() == {"remove": "approved", "other": "done", "later": "todo"}
    assert "test_obsolete" in project.scripts.prompt("remove", 2)
    first_section = cli("report").split("\n\n")[1]
    assert first_section.startswith("Held for your approval")
    assert "test_obsolete" in first_section
    assert "The feature is gone." in first_section
    assert "approval approve remove" in cli("task show remove")
    assert "It is held" in fetch_page(project)
    assert "The feature is gone." in fetch_page(project, "tasks/remove")

    # The target has moved, so the merged tree is tested again, and must be allowed to lack it.
    cli("approval approve remove")
    assert set(project.settle().values()) == {"done"}
    assert (project.task("remove")["rounds"], project.task("remove")["corrections"]) == (2, 0)
    audit(project)


def test_unblocking_can_allow_a_removal_that_a_note_cannot(project, cli):
    project.repository.commit({"test_shop.py": TESTS + OBSOLETE})
    project.add("remove", REMOVE)
    assert project.run(max_gate_corrections=0) == {"remove": "approved"}
    cli("approval deny remove")
    cli("task unblock remove --note 'Yes, remove it.'")
    assert project.settle() == {"remove": "approved"}
    cli("approval deny remove")
    cli("task unblock remove --allow test-removal")
    assert project.settle() == {"remove": "done"}


def test_a_warning_that_remains_lands_as_a_flag_and_leads_the_report(project, cli):
    project.add("a", "work; result '{\"question\": '")
    assert project.run() == {"a": "done"}
    task = project.task("a")
    assert (task["rounds"], task["corrections"]) == (2, 0)
    assert [flag["kind"] for flag in task["flags"]] == ["unreadable-result"]
    assert cli("report").split("\n\n")[1].startswith("Flagged")
    project.set(base="main")
    assert "flagged work that you had not accepted: a." in cli("merge")
