"""A person's commit on a task's branch is never undone, and gets no status until it is checked."""

import pytest

from tests.gates.harness import made_up_key
from tests.system.test_review_budget import APPROVES, by_role

FORGE = "github"
BRANCH = "wakeful/task/one"
CODER = 'pass "round$R"; echo "round $R" > one.txt'


def gate_states(project, commit):
    shown = project.hosted.statuses(commit)
    return {name.removeprefix("wakeful/"): state for name, (state, _) in shown.items()}


def begin_correction(project):
    project.scripts.hold("round2")
    project.hosted.request_changes(project.number("one"), "Once more.")
    project.ask_gates("sync")
    project.until_reached("round2")


@pytest.mark.parametrize("failure", ["another push", "a refusal", "a crash and another push"])
@pytest.mark.crash
@pytest.mark.extended
def test_a_push_during_a_correction_outlasts_a_publication_that_fails(stack, project, failure):
    project.scripts.write("tests", "[ ! -e first.txt ] || [ ! -e moved.txt ] || pass publishing")
    project.add("one", CODER)
    project.run()
    begin_correction(project)
    project.hosted.commit(BRANCH, {"first.txt": "1\n"})
    # Base moves, so the tests run again before the push, and the test can hold them there.
    project.hosted.commit("main", {"moved.txt": "moved\n"})
    if failure == "another push":
        project.scripts.hold("publishing")
        project.scripts.release("round2")
        project.until_reached("publishing")
        project.hosted.commit(BRANCH, {"second.txt": "2\n"})
        project.scripts.release()
    elif failure == "a refusal":
        project.hosted.protect(BRANCH)
        project.scripts.release()
        assert project.settle() == {"one": "blocked"}
        (project.hosted.bare / "hooks/update").unlink()
        project.hosted.commit(BRANCH, {"second.txt": "2\n"})
        project.post("tasks/one/unblock")
    else:
        stack.gates.restart(WAKEFUL_CRASH_AT="push_branch.before", **project.variables)
        project.scripts.release()
        project.wait(lambda: not stack.gates.running)
        project.hosted.commit(BRANCH, {"second.txt": "2\n"})
        stack.gates.start(**project.variables)
    assert project.settle() == {"one": "approved"}
    assert project.hosted.files(BRANCH) == {"one.txt", "first.txt", "second.txt", "moved.txt"}


@pytest.mark.parametrize("more", [{}, {"one.txt": "mine\n"}], ids=["rejected", "conflicted"])
@pytest.mark.extended
def test_a_push_during_a_correction_gets_no_status_but_its_own(project, more):
    project.add("one", CODER)
    project.run(max_gate_corrections=1)
    begin_correction(project)
    theirs = project.hosted.commit(BRANCH, {"keys.py": f'token = "{made_up_key()}"\n', **more})
    project.scripts.hold("round3")
    project.scripts.release("round2")
    if more:
        project.until_reached("round3")
        project.ask_gates("sync")
        assert gate_states(project, theirs) == {}
        project.scripts.release()
    assert project.settle() == project.sync() == {"one": "blocked"}
    assert (project.head("one"), gate_states(project, theirs)["secops"]) == (theirs, "failure")


@pytest.mark.extended
def test_the_reviewers_status_is_pending_until_a_round_has_shown_it_a_persons_commits(project):
    project.add("one", by_role(CODER, f'ls > "$C/reviewed"; {APPROVES}'))
    project.run(review="coder")
    early = project.hosted.commit(BRANCH, {"early.txt": "early\n"})
    project.sync()
    assert gate_states(project, early) == {
        "qa": "success",
        "secops": "success",
        "review": "pending",
    }

    begin_correction(project)
    # The person makes the requested change, and so does the coder.
    project.hosted.commit(BRANCH, {"late.txt": "late\n", "one.txt": "round 2\n"})
    project.scripts.release()
    assert project.settle() == {"one": "approved"}
    assert "late.txt" in (project.scripts.folder / "reviewed").read_text()
    assert gate_states(project, project.head("one")) == dict.fromkeys(
        ("qa", "secops", "review"), "success"
    )


@pytest.mark.extended
def test_a_push_during_an_approval_needs_another_and_is_kept(project):
    def approve():
        project.post(f"approvals/{project.get('approvals', status='waiting')[0]['id']}/approve")
        project.settle()

    project.add("one", CODER)
    project.run(autonomy="manual")
    approve()
    project.hosted.request_changes(project.number("one"), "Once more.")
    project.sync()
    theirs = project.hosted.commit(BRANCH, {"theirs.txt": "theirs\n"})
    approve()
    assert project.head("one") == theirs
    approve()
    assert project.head("one") != theirs
    assert project.hosted.files(BRANCH) == {"one.txt", "theirs.txt"}


@pytest.mark.parametrize("merged", [False, True])
@pytest.mark.extended
def test_a_push_to_a_waiting_branch_is_judged_and_outlasts_a_cancel(project, merged):
    project.add("parent")
    project.add("one", after=["parent"])
    project.run()
    project.hosted.commit(BRANCH, {"theirs.txt": "theirs\n", "theirs.bad": ""})
    if merged:
        # The task is merged into its finished parent's branch, so it gets a new pull request.
        for key in ("parent", "one"):
            project.hosted.merge(project.number(key))
    project.sync()
    assert gate_states(project, project.head("one")) == {"qa": "failure", "secops": "success"}
    project.scripts.write("one", "rm -f theirs.bad")
    project.post("tasks/one/cancel")
    project.settle()
    project.post("tasks/one/reopen")
    assert project.settle()["one"] == "approved"
    assert "theirs.txt" in project.hosted.files(BRANCH)
