"""What happens when the target cannot follow base, and how a landed task's commit is replaced."""

import pytest

from wakeful.git.mirror import Mirror
from wakeful_gates.delivery.branch import following

DELIVER = "branch"
TARGET = "wakeful/integration"


def land(gates, *keys):
    for key in keys:
        gates.passes(key)
    return gates.deliver()


def poll_base(gates):
    gates.stack.sql("UPDATE targets SET rebuild_due = now() WHERE rebuild_due IS NOT NULL")
    return gates.deliver()


def show(gates, path):
    gates.git("fetch", "--quiet", "origin")
    return gates.git("show", f"origin/{TARGET}:{path}")


@pytest.fixture
def gates(gates):
    gates.activate()
    return gates


@pytest.fixture
def conflicting(gates):
    """Tasks a and b have landed, and a waits for a coder because main has an a.txt of its own."""
    land(gates, "a", "b")
    gates.push("main", {"a.txt": "mine"})
    gates.activate()
    assert gates.deliver() == {"a": "todo", "b": "done"}
    return gates


@pytest.mark.extended
def test_work_goes_on_from_the_last_base_that_worked_until_a_red_base_is_fixed(gates, tmp_path):
    log = tmp_path / "control/red-runs"
    gates.scripts.write("tests", f"[ -e red ] && echo >> '{log}' && echo Broken && exit 1")
    good = gates.tip("main")
    gates.passes("a")
    gates.passes("b")
    gates.push("main", {"red": "x"})
    assert gates.deliver() == {"a": "done", "b": "done"}
    assert gates.files(TARGET) == {"a.txt", "b.txt"}
    project = gates.get()
    assert "main fails its tests by itself" in project["cannot_follow"]
    assert "Broken" in project["cannot_follow"] and "--reset" not in project["cannot_follow"]
    assert (project["status"], project["landing_waits"]) == ("active", None)
    assert gates.git("rev-parse", f"origin/{TARGET}~2") == good

    runs = log.read_text()
    gates.passes("c", on=TARGET)
    assert (poll_base(gates)["c"], log.read_text()) == ("done", runs)
    assert gates.command("merge")["status"] == "failed"
    assert not gates.forge.stored

    gates.push("main", {"red": None, "fix": "x"})
    poll_base(gates)
    assert gates.files(TARGET) == {"a.txt", "b.txt", "c.txt", "fix"}
    assert (gates.get()["cannot_follow"], len(gates.events("target.behind"))) == (None, 1)


@pytest.mark.extended
def test_a_failure_of_the_two_together_is_not_pushed_and_one_task_can_be_given_up(gates):
    gates.scripts.write("tests", "[ -e a.txt -a -e news ] && echo Clash && exit 1")
    land(gates, "a", "b")
    before = gates.tip(TARGET)
    gates.push("main", {"news": "x"})
    message = gates.command("sync")["message"]
    assert ("the two together" in message, "Clash" in message) == (True, True)
    checked = gates.command("check")
    assert (checked["status"], checked["commit"]) == ("done", before)
    assert "the two together" in str(checked["warnings"])

    assert gates.command("tasks/a/revert")["commit"] == gates.tip(TARGET)
    assert (gates.files(TARGET), gates.get()["cannot_follow"]) == ({"b.txt", "news"}, None)


@pytest.mark.extended
def test_conflicts_are_resolved_one_by_one_while_other_tasks_land(gates):
    land(gates, "a", "b", "c")
    old = gates.task("a")["commit"]
    gates.passes("d", on=TARGET, after=["a"])
    gates.push("main", {"a.txt": "mine", "c.txt": "mine"})
    assert gates.deliver() == {"a": "todo", "b": "done", "c": "done", "d": "done"}
    assert (gates.task("a")["commit"], "+a" in gates.diff("a")) == (old, True)

    gates.passes("a", {"a.txt": "both"})
    assert gates.deliver() == {"a": "done", "b": "done", "c": "todo", "d": "done"}
    assert show(gates, "a.txt") == "a"
    gates.passes("c", {"c.txt": "both"})
    assert set(gates.deliver().values()) == {"done"}
    assert gates.subjects(TARGET) == ["Do a", "Do b", "Do c", "Do d"]
    assert [show(gates, name) for name in ("a.txt", "c.txt")] == ["both", "both"]
    assert gates.task("a")["commit"] == gates.git("rev-parse", f"origin/{TARGET}~3")
    assert gates.get()["cannot_follow"] is None


def test_no_coder_gets_a_conflict_with_a_base_that_fails_by_itself(gates):
    gates.scripts.write("tests", "[ -e red ] && exit 1")
    land(gates, "a")
    gates.push("main", {"a.txt": "mine", "red": "x"})
    gates.activate()
    assert gates.deliver() == {"a": "done"}
    assert "by itself" in gates.get()["cannot_follow"]


@pytest.mark.parametrize("dies_in", ["planning", "push.before", "push.after"])
@pytest.mark.sampled
def test_a_crash_while_a_commit_is_replaced_leaves_the_task_there_once(
    conflicting, monkeypatch, dies_in
):
    class Crash(BaseException): ...

    gates, push = conflicting, Mirror.push

    async def die(*arguments, **_):
        if dies_in == "push.after":
            await push(*arguments)
        raise Crash

    gates.passes("a", {"a.txt": "both"})
    with monkeypatch.context() as patch, pytest.raises(Crash):
        patch.setattr(
            *(following, "plan_rebase") if dies_in == "planning" else (Mirror, "push"), die
        )
        gates.deliver()
    assert gates.stack.wait_on(gates.keeps_run_going())
    if dies_in == "push.before":
        gates.post("tasks/a/cancel")  # That is too late, since the push is stored.
    assert gates.deliver() == {"a": "done", "b": "done"}
    assert (gates.subjects(TARGET), show(gates, "a.txt")) == (["Do a", "Do b"], "both")
    assert "+both" in gates.git("show", gates.task("a")["commit"])
    assert not gates.stack.wait_on(gates.keeps_run_going())


def test_a_rework_ends_when_its_conflict_goes_away(conflicting):
    gates = conflicting
    gates.push("main", {"a.txt": None, "other": "x"})
    assert poll_base(gates) == {"a": "done", "b": "done"}
    assert (show(gates, "a.txt"), gates.files(TARGET)) == ("a", {"a.txt", "b.txt", "other"})


def test_a_cancelled_rework_keeps_the_task_and_a_reset_gives_it_up(conflicting):
    gates = conflicting
    assert gates.post("tasks/a/cancel")["status"] == "done"
    assert (poll_base(gates)["a"], show(gates, "a.txt")) == ("done", "a")
    gates.activate()
    assert gates.deliver()["a"] == "todo"
    gates.command("sync", reset=True)
    assert (gates.statuses(), gates.tip(TARGET)) == (
        {"a": "reverted", "b": "reverted"},
        gates.tip("main"),
    )


def test_what_a_person_takes_off_a_target_that_is_behind_is_no_longer_done(conflicting):
    gates = conflicting
    gates.git("fetch", "--quiet", "origin")
    gates.git("push", "--quiet", "--force", "origin", f"origin/{TARGET}~:refs/heads/{TARGET}")
    assert poll_base(gates) == {"a": "todo", "b": "reverted"}
