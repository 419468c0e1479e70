"""The start of a run meets a target that is behind, checked out or being rebuilt."""

from tests.delivery.test_following import TARGET, land
from wakeful_gates.delivery.branch import following, pushing

DELIVER = "branch"


def start_run(gates):
    checked = gates.command("check")
    gates.activate()
    return checked, gates.command("prepare", check=checked["id"])


def test_the_report_does_not_repeat_a_conflict_that_the_run_has_resolved(gates):
    land(gates, "a")
    gates.push("main", {"a.txt": "mine"})
    checked, _ = start_run(gates)
    assert "conflicts" in str(checked["warnings"])

    gates.passes("a", {"a.txt": "both"})
    assert (gates.deliver(), gates.get()["cannot_follow"]) == ({"a": "done"}, None)
    assert "conflicts" not in str(gates.get("report")["warnings"])


def test_a_run_that_begins_while_the_target_is_checked_out_still_warns(gates, monkeypatch):
    async def checked_out_at(*_):
        return "/the/users/folder"

    land(gates, "a")
    gates.git("fetch", "--quiet", "origin")
    gates.git("checkout", "--quiet", "--detach", f"origin/{TARGET}")
    gates.repository.commit({"b.txt": ""}, "Do b\n\nWakeful-Task: b")
    gates.git("push", "--quiet", "origin", f"HEAD:{TARGET}")
    gates.push("main", {"news": ""})
    gates.add("b")
    monkeypatch.setattr(pushing, "checked_out_at", checked_out_at)

    _, prepared = start_run(gates)

    assert "about to be done again: b (" in str(prepared["warnings"])


def test_a_run_that_begins_during_a_rebuild_gets_a_rebuild_of_its_own(gates, monkeypatch):
    plan_rebase = following.plan_rebase

    async def begin_a_run_meanwhile(*arguments, **options):
        monkeypatch.setattr(following, "plan_rebase", plan_rebase)
        gates.push("main", {"second": ""})
        gates.activate()
        return await plan_rebase(*arguments, **options)

    land(gates, "a")
    gates.push("main", {"first": ""})
    gates.activate()
    monkeypatch.setattr(following, "plan_rebase", begin_a_run_meanwhile)
    gates.deliver()

    assert gates.files(TARGET) == {"a.txt", "first", "second"}
