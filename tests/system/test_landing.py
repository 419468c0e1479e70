"""The landing queue, approvals and reverts."""

from pathlib import Path

import pytest

from tests.support.audit import audit


def side_by_side(project, left, right, **settings):
    """Run two tasks that both start from base, of which `left` lands first."""
    project.scripts.hold("right")
    project.add("left", f'until [ -e "$C/reached/right" ]; do sleep 0.05; done; {left}')
    project.add("right", f"pass right; {right}")
    project.activate(agents=2, **settings)
    project.until("left", "done")
    project.scripts.release()
    return project.settle()


def test_a_conflict_goes_back_with_its_markers_and_uses_no_correction(project):
    resolve = "grep -q '^<<<<<<<' README.md && grep -q left README.md && echo both > README.md"
    right = f'if [ "$R" = 1 ]; then echo right > README.md; else {resolve}; fi'
    statuses = side_by_side(project, "echo left > README.md", right, max_gate_corrections=0)
    assert statuses == {"left": "done", "right": "done"}
    assert "- README.md" in project.scripts.prompt("right", 2)
    assert project.repository.git("show", "wakeful/integration:README.md") == "both"
    audit(project)


@pytest.mark.extended
def test_a_stash_is_still_there_for_the_next_round_although_the_target_has_moved(project):
    right = 'if [ "$R" = 1 ]; then work; git stash -u; else git stash pop; fi'
    assert side_by_side(project, "work", right) == {"left": "done", "right": "done"}
    assert project.repository.files() == {"left.txt", "right.txt"}


@pytest.mark.extended
def test_conflict_markers_left_in_are_rejected(project):
    right = '[ "$R" != 1 ] || echo right > README.md'
    statuses = side_by_side(project, "echo left > README.md", right, max_gate_corrections=0)
    assert statuses == {"left": "done", "right": "blocked"}
    assert "marker" in project.task("right")["blocked"]["reason"].lower()


def test_two_tasks_that_pass_alone_and_fail_together_never_both_land(project):
    project.scripts.write("tests", "[ -e left.txt -a -e right.txt ] && echo Both && exit 1")
    statuses = side_by_side(project, "work", "work", max_gate_corrections=1)
    assert statuses == {"left": "done", "right": "blocked"}
    assert "fails together" in project.scripts.prompt("right", 2)
    audit(project)


def test_a_gates_own_fault_at_landing_never_approves(project):
    project.add_many(2)
    project.run(autonomy="manual")
    first, second = project.get("approvals")
    project.post(f"approvals/{first['id']}/approve")
    project.until("t0", "done")
    project.set(setup="false")
    project.post(f"approvals/{second['id']}/approve")
    assert project.settle() == {"t0": "done", "t1": "blocked"}
    task = project.task("t1")
    assert (task["blocked"]["origin"], task["corrections"]) == ("infra", 0)
    assert project.repository.landed() == ["t0"]


def test_a_secret_of_an_earlier_round_never_reaches_the_remote(project):
    secret = "AKIA" + "QW3RT7YU2IOP5LKJ"
    project.add("leak", f'work; [ "$R" = 1 ] && echo "key = \'{secret}\'" > keys.py || rm keys.py')
    assert project.run() == {"leak": "done"}
    assert project.task("leak")["corrections"] == 1
    assert secret not in project.scripts.prompt("leak", 2)
    objects = project.repository.git(
        "cat-file", "--batch-all-objects", "--batch-check"
    ).splitlines()
    blobs = [line.split()[0] for line in objects if " blob " in line]
    assert not any(secret in project.repository.git("show", blob) for blob in blobs)


def test_while_the_target_is_checked_out_the_run_waits_and_the_agent_goes_on(project):
    project.repository.git("switch", "--quiet", "--create", "wakeful/integration")
    project.add_many(2)
    project.activate()
    project.wait(lambda: len(project.events("dev.freed")) == 2)
    assert "checked out" in project.get()["landing_waits"] and project.get()["busy"]
    assert project.repository.landed() == []

    project.repository.git("switch", "--quiet", "main")
    assert project.settle() == {"t0": "done", "t1": "done"}
    assert project.get()["landing_waits"] is None
    audit(project)


def test_a_stored_landing_cannot_be_cancelled_and_survives_a_failing_push(project):
    hook = project.repository.path / ".git/hooks/pre-receive"
    hook.write_text("#!/bin/sh\necho Not today >&2; exit 1\n")
    hook.chmod(0o755)
    project.add("one")
    project.run()
    assert "Not today" in project.get()["landing_waits"]
    assert "landing" in project.refuses("tasks/one/cancel")

    hook.unlink()
    assert project.until("one", "done")["rounds"] == 1
    project.settle()
    audit(project)


@pytest.mark.extended
def test_a_commit_that_only_the_remote_refuses_goes_back_to_its_coder(project):
    hook = project.repository.path / ".git/hooks/pre-receive"
    hook.write_text(
        "#!/bin/sh\nread old new ref\n"
        "git ls-tree --name-only $new | grep -qx big || exit 0\necho Too big >&2; exit 1\n"
    )
    hook.chmod(0o755)
    project.add("one", 'work; [ "$R" = 1 ] && echo > big || rm big')
    project.add("two")
    assert project.run() == {"one": "done", "two": "done"}
    assert "Too big" in project.scripts.prompt("one", 2)
    audit(project)


@pytest.mark.extended
def test_a_revert_that_the_remote_refuses_does_not_happen_later(project):
    project.add_many(2)
    project.run()
    project.repository.git("config", "receive.denyNonFastForwards", "true")
    assert "non-fast-forward" in project.ask_gates("tasks/t0/revert")["message"]
    project.repository.git("config", "receive.denyNonFastForwards", "false")
    project.add("later")
    assert set(project.settle().values()) == {"done"}


@pytest.mark.extended
def test_a_rebuild_that_the_remote_refuses_has_the_way_out_that_it_names(project):
    project.add("one")
    project.run()
    project.repository.git("config", "receive.denyNonFastForwards", "true")
    project.repository.commit({"news": "mine\n"})
    project.add("two")
    project.settle()
    assert "with git and delete it" in project.get()["landing_waits"]
    assert "with git and delete it" in project.ask_gates("sync")["message"]

    project.repository.git("merge", "--no-edit", "wakeful/integration")
    project.repository.git("branch", "-D", "wakeful/integration")
    project.ask_gates("sync")
    assert project.settle() == {"one": "done", "two": "done"}


def test_a_request_whose_push_may_have_got_through_says_that_it_still_happens(project):
    project.add("one")
    project.run()
    project.repository.git("config", "receive.unpackLimit", "nonsense")
    assert "keeps trying" in project.ask_gates("sync", reset=True)["message"]
    project.repository.git("config", "--unset", "receive.unpackLimit")
    project.ask_gates("sync")
    assert project.statuses() == {"one": "reverted"}


def test_a_checked_out_target_is_not_rebuilt_and_tested_while_landing_waits(project):
    project.add("one")
    project.run()
    project.repository.commit({"news": "mine\n"})
    project.repository.git("switch", "--quiet", "wakeful/integration")
    project.scripts.write("tests", '[ ! -e news ] || touch "$C/tested-on-new-base"')
    project.add("two")
    project.wait(lambda: "checked out" in (project.get()["landing_waits"] or ""))
    assert not (project.scripts.folder / "tested-on-new-base").exists()


def test_no_setting_makes_base_the_target(project):
    for settings in ({"target": "main"}, {"base": "wakeful/integration"}):
        assert project.request("PATCH", json=settings).status_code == 400
        assert project.request("POST", "activate", json=settings).status_code == 400
    base = project.repository.tip("main")
    project.add("one")
    project.run()
    assert project.ask_gates("merge")["commit"] == project.repository.tip()
    assert project.repository.tip("main") == base


@pytest.mark.extended
def test_an_approval_granted_after_a_restart_lands_exactly_the_approved_change(stack, project):
    keys = project.add_many(3)
    assert project.run(autonomy="manual") == dict.fromkeys(keys, "approved")
    assert project.repository.git("for-each-ref", "refs/heads/wakeful") == ""
    first, *later = project.get("approvals")
    assert first["commit"] == project.task("t0")["saved_commit"]
    approved = project.diff("t0")
    for approval in later:
        project.post(f"approvals/{approval['id']}/approve")
    project.settle()
    project.wait(lambda: not Path(project.task("t0")["history"][0]["worktree"]).exists())
    stack.run_only([])
    stack.run_only()

    project.post(f"approvals/{first['id']}/approve")
    assert project.settle() == dict.fromkeys(keys, "done")
    assert project.repository.landed() == ["t1", "t2", "t0"]
    assert project.repository.git("show", "--format=", "wakeful/integration") == approved.strip()
    assert "already approved" in project.refuses(f"approvals/{first['id']}/approve")
    audit(project)


def test_denying_blocks_with_origin_policy_and_does_not_count(project):
    project.add("one")
    project.run(autonomy="manual", max_consecutive_blocked=1)
    project.post(f"approvals/{project.get('approvals')[0]['id']}/deny", note="Too clever.")
    project.settle()
    assert project.task("one")["blocked"]["origin"] == "policy"
    assert "Too clever." in project.task("one")["blocked"]["reason"]
    assert (project.agent()["state"], project.agent()["consecutive_blocked"]) == ("idle", 0)


def test_an_approved_commit_that_conflicts_needs_a_new_approval(project):
    project.scripts.write("default", 'echo "$K $R" > README.md')
    project.add_many(2)
    project.run(autonomy="manual")
    for approval in project.get("approvals"):
        project.post(f"approvals/{approval['id']}/approve")
    assert project.settle() == {"t0": "done", "t1": "approved"}
    (waiting,) = project.get("approvals", status="waiting")
    assert "conflicts" in project.scripts.prompt("t1", 2)
    project.post("tasks/t1/cancel")
    assert "withdrawn" in project.refuses(f"approvals/{waiting['id']}/approve")


def test_reverting_takes_the_commit_off_and_is_refused_under_landed_dependents(project):
    project.add("first")
    project.add("second", after=["first"])
    project.add("apart")
    project.run()
    assert "second" in project.refuses("tasks/first/revert")
    assert project.ask_gates("tasks/first/revert", cascade=True)["status"] == "done"
    project.add("third", after=["first"])
    expected = {"first": "reverted", "second": "reverted", "apart": "done", "third": "todo"}
    assert project.settle() == expected
    assert project.task("third")["waiting_on"] == ["first"]
    assert project.repository.files() == {"apart.txt"}
    audit(project)


def test_a_revert_that_fails_the_tests_changes_nothing(project):
    project.scripts.write("tests", "[ -e t1.txt -a ! -e t0.txt ] && echo Needs t0 && exit 1")
    project.add_many(2)
    project.run()
    answer = project.ask_gates("tasks/t0/revert")
    assert (answer["status"], "Needs t0" in answer["message"]) == ("failed", True)
    assert project.repository.landed() == ["t0", "t1"]


def test_reverting_what_base_already_has_adds_a_commit_that_undoes_it(project):
    project.add_many(2)
    project.run()
    project.repository.git("merge", "--ff-only", "wakeful/integration")
    assert project.ask_gates("tasks/t0/revert")["status"] == "done"
    assert project.repository.files() == {"t1.txt"}
    assert project.repository.files("main") == {"t0.txt", "t1.txt"}


def test_a_task_under_way_does_not_land_once_its_dependency_is_reverted(project):
    project.scripts.hold("second")
    project.add("first")
    project.add("second", "pass second; work", after=["first"])
    project.activate()
    project.until_reached("second")
    project.ask_gates("tasks/first/revert")
    project.scripts.release()
    assert project.settle() == {"first": "reverted", "second": "todo"}
    assert project.repository.landed() == []
