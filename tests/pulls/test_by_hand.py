"""A person's commit on a task's branch is never undone, and never shown as passed unseen."""

import pytest

from tests.gates.harness import made_up_key
from tests.system.test_reviewers_money import APPROVES, by_role

FORGE = "github"
BRANCH = "wakeful/task/one"
CODER = 'pass "round$R"; echo "round $R" > one.txt'


def states(team, commit):
    shown = team.hosted.statuses(commit)
    return {name.removeprefix("wakeful/"): state for name, (state, _) in shown.items()}


def begin_correction(team):
    team.scripts.hold("round2")
    team.hosted.request_changes(team.number("one"), "Once more.")
    team.ask_gates("sync")
    team.until_reached("round2")


@pytest.mark.parametrize("mishap", ["another push", "a refusal", "a crash and another push"])
@pytest.mark.crash
def test_a_push_during_a_correction_outlasts_a_publication_that_fails(stack, team, mishap):
    team.scripts.write("tests", "[ ! -e first.txt ] || [ ! -e moved.txt ] || pass publishing")
    team.add("one", CODER)
    team.run()
    begin_correction(team)
    team.hosted.commit(BRANCH, {"first.txt": "1\n"})
    # So that the publication runs the tests, and can be held there.
    team.hosted.commit("main", {"moved.txt": "moved\n"})
    if mishap == "another push":
        team.scripts.hold("publishing")
        team.scripts.release("round2")
        team.until_reached("publishing")
        team.hosted.commit(BRANCH, {"second.txt": "2\n"})
        team.scripts.release()
    elif mishap == "a refusal":
        team.hosted.protect(BRANCH)
        team.scripts.release()
        assert team.settle() == {"one": "blocked"}
        (team.hosted.bare / "hooks/update").unlink()
        team.hosted.commit(BRANCH, {"second.txt": "2\n"})
        team.post("tasks/one/unblock")
    else:
        stack.gates.restart(WAKEFUL_CRASH_AT="push_branch.before", **team.variables)
        team.scripts.release()
        team.wait(lambda: not stack.gates.running)
        team.hosted.commit(BRANCH, {"second.txt": "2\n"})
        stack.gates.start(**team.variables)
    assert team.settle() == {"one": "approved"}
    assert team.hosted.files(BRANCH) == {"one.txt", "first.txt", "second.txt", "moved.txt"}


@pytest.mark.parametrize("more", [{}, {"one.txt": "mine\n"}], ids=["rejected", "conflicted"])
def test_a_push_during_a_correction_gets_no_status_but_its_own(team, more):
    team.add("one", CODER)
    team.run(max_gate_corrections=1)
    begin_correction(team)
    theirs = team.hosted.commit(BRANCH, {"keys.py": f'token = "{made_up_key()}"\n', **more})
    team.scripts.hold("round3")
    team.scripts.release("round2")
    if more:
        team.until_reached("round3")
        team.ask_gates("sync")
        assert states(team, theirs) == {}
        team.scripts.release()
    assert team.settle() == team.look() == {"one": "blocked"}
    assert (team.head("one"), states(team, theirs)["secops"]) == (theirs, "failure")


def test_the_reviewers_status_is_pending_until_a_round_has_shown_it_a_persons_commits(team):
    team.add("one", by_role(CODER, f'ls > "$C/reviewed"; {APPROVES}'))
    team.run(review="coder")
    early = team.hosted.commit(BRANCH, {"early.txt": "early\n"})
    team.look()
    assert states(team, early) == {"qa": "success", "secops": "success", "review": "pending"}

    begin_correction(team)
    # The very change that was asked for, which the coder makes too.
    team.hosted.commit(BRANCH, {"late.txt": "late\n", "one.txt": "round 2\n"})
    team.scripts.release()
    assert team.settle() == {"one": "approved"}
    assert "late.txt" in (team.scripts.folder / "reviewed").read_text()
    assert states(team, team.head("one")) == dict.fromkeys(("qa", "secops", "review"), "success")


def test_a_push_during_an_approval_needs_another_and_is_kept(team):
    def approve():
        team.post(f"approvals/{team.get('approvals', status='waiting')[0]['id']}/approve")
        team.settle()

    team.add("one", CODER)
    team.run(autonomy="manual")
    approve()
    team.hosted.request_changes(team.number("one"), "Once more.")
    team.look()
    theirs = team.hosted.commit(BRANCH, {"theirs.txt": "theirs\n"})
    approve()
    assert team.head("one") == theirs
    approve()
    assert team.head("one") != theirs
    assert team.hosted.files(BRANCH) == {"one.txt", "theirs.txt"}


@pytest.mark.parametrize("merged", [False, True])
def test_a_push_to_a_waiting_branch_is_judged_and_outlasts_a_cancel(team, merged):
    team.add("parent")
    team.add("one", after=["parent"])
    team.run()
    team.hosted.commit(BRANCH, {"theirs.txt": "theirs\n", "theirs.bad": ""})
    if merged:
        # Into a branch that is done with, so that it gets another pull request.
        for key in ("parent", "one"):
            team.hosted.merge(team.number(key))
    team.look()
    assert states(team, team.head("one")) == {"qa": "failure"}
    team.scripts.write("one", "rm -f theirs.bad")
    team.post("tasks/one/cancel")
    team.settle()
    team.post("tasks/one/reopen")
    assert team.settle()["one"] == "approved"
    assert "theirs.txt" in team.hosted.files(BRANCH)
