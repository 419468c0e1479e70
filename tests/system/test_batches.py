"""Several tasks land together, with one run of the tests and one push."""

from itertools import pairwise

import pytest

from tests.support.audit import audit
from tests.support.tiers import extended
from tests.system.test_crash_matrix import restart_after_crash, restart_to_crash_at

# These record each tree that passes, and each tip that is pushed.
_NOTE_TREE = 'git rev-parse HEAD^{tree} >> "$C/passed"'
_NOTE_PUSH = '#!/bin/sh\nread old new ref; echo "$new" >> pushes\n'


def queue_for_landing(project, scripts, *, tests="", fields=None, **settings):
    """Stop the gates with approved tasks waiting, each tested alone on an older target."""
    hook = project.repository.path / ".git/hooks/post-receive"
    hook.write_text(_NOTE_PUSH)
    hook.chmod(0o755)
    project.scripts.write("tests", f"{tests}\n{_NOTE_TREE}")
    for key, script in {"moved": "work", **scripts}.items():
        project.add(key, script, **(fields or {}).get(key, {}))
    statuses = project.run(autonomy="manual", max_gate_corrections=0, **settings)
    assert set(statuses.values()) == {"approved"}
    first, *others = project.get("approvals")
    project.post(f"approvals/{first['id']}/approve")
    project.settle()
    project.stack.gates.stop()
    for approval in others:
        project.post(f"approvals/{approval['id']}/approve")


def land(project):
    project.stack.gates.start()
    return project.settle()


def pushes(project):
    """Assert that each pushed tip passed the tests. Return the tasks of each push but the first."""
    git = project.repository.git
    tips = (project.repository.path / ".git/pushes").read_text().split()
    passed = (project.scripts.folder / "passed").read_text().split()
    assert all(git("rev-parse", f"{tip}^{{tree}}") in passed for tip in tips)
    trailer = "--format=%(trailers:key=Wakeful-Task,valueonly)"
    return [
        git("log", "--reverse", trailer, f"{old}..{new}").split() for old, new in pairwise(tips)
    ]


def working(keys):
    return dict.fromkeys(keys, "work")


def test_waiting_tasks_land_with_one_test_and_one_push_and_a_commit_each(project):
    queue_for_landing(project, working("abc"))
    runs = len((project.scripts.folder / "passed").read_text().split())
    assert set(land(project).values()) == {"done"}
    assert pushes(project) == [["a", "b", "c"]]
    assert len((project.scripts.folder / "passed").read_text().split()) == runs + 1
    for key in "abc":
        commit = project.task(key)["commit"]
        assert project.repository.git("show", "--format=", "--name-only", commit) == f"{key}.txt"
        assert "Testing together" in str(project.get(f"tasks/{key}/logs"))
    audit(project)


@pytest.mark.extended
def test_a_batch_that_fails_is_split_and_only_the_task_to_blame_is_rejected(project):
    queue_for_landing(
        project, working("abcde"), tests="[ -e a.txt -a -e d.txt ] && echo Both && exit 1"
    )
    statuses = land(project)
    assert [key for key in statuses if statuses[key] != "done"] == ["d"]
    assert "fails together" in project.task("d")["blocked"]["reason"]
    assert pushes(project) == [["a", "b"], ["c"], ["e"]]
    audit(project)


def test_a_test_that_one_task_adds_cannot_be_silenced_by_another_of_its_batch(project):
    report = """new=; [ -e a.txt -a ! -e b.txt ] && new='<testcase name="test_new"/>'
        echo "<testsuite><testcase name='test_old'/>$new</testsuite>" > report.xml"""
    queue_for_landing(project, working("ab"), tests=report, junit="report.xml")
    assert land(project) == {"moved": "done", "a": "done", "b": "blocked"}


@pytest.mark.extended
def test_each_tasks_check_must_pass_in_a_batch_and_cannot_rely_on_anothers(project):
    checks = {"a": {"check": "touch left"}, "b": {"check": "test -e left -o ! -e moved.txt"}}
    queue_for_landing(project, working("abc"), fields=checks)
    assert land(project) == {"moved": "done", "a": "done", "b": "blocked", "c": "done"}
    assert pushes(project) == [["a"], ["c"]]


@pytest.mark.extended
def test_a_conflict_with_a_task_that_does_not_land_is_no_conflict(project):
    scripts = {"a": "work; echo a > README.md", "b": "echo b > README.md", "c": "work"}
    queue_for_landing(project, scripts, tests="[ -e a.txt -a -e moved.txt ] && exit 1")
    assert land(project) == {"moved": "done", "a": "blocked", "b": "done", "c": "done"}
    assert project.task("b")["rounds"] == 1
    assert pushes(project) == [["b", "c"]]


def test_permission_to_remove_tests_covers_no_other_task(project):
    allowed = {"allow": ["test-removal"]}
    queue_for_landing(project, working("abcd"), fields={"a": allowed, "c": allowed})
    land(project)
    assert pushes(project) == [["a"], ["b", "d"], ["c"]]


@pytest.mark.extended
def test_a_task_that_is_cancelled_during_its_batchs_test_does_not_land(project):
    queue_for_landing(project, working("abc"))
    project.scripts.hold("tests")
    project.stack.gates.start()
    project.until_reached("tests")
    project.post("tasks/b/cancel")
    project.scripts.release()
    assert project.settle() == {"moved": "done", "a": "done", "b": "cancelled", "c": "done"}
    assert pushes(project) == [["a", "c"]]
    audit(project)


@pytest.mark.parametrize("side", ["after", *extended("before")])
@pytest.mark.parametrize("step", ["push", *extended("store_landing", "settle_landing")])
@pytest.mark.crash
def test_a_crash_around_a_batch_lands_each_task_once(stack, project, step, side):
    queue_for_landing(project, working("ab"))
    restart_to_crash_at(stack.gates, step, side)
    restart_after_crash(project, stack.gates)
    assert set(project.settle().values()) == {"done"}
    assert pushes(project) == [["a", "b"]]
    audit(project)


@pytest.mark.crash
@pytest.mark.extended
def test_a_pushed_batch_that_a_person_cuts_short_before_it_is_recorded_doubles_nothing(
    stack, project
):
    queue_for_landing(project, working("ab"))
    restart_to_crash_at(stack.gates, "push", "after")
    project.wait(lambda: not stack.gates.running)
    project.repository.git("branch", "--force", "wakeful/integration", "wakeful/integration~")
    restart_after_crash(project, stack.gates)
    assert set(project.settle().values()) == {"done"}
    audit(project)
