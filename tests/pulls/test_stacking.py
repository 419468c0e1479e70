"""Each task's pull request stands on its parents', and follows them."""

import pytest

FORGE = "github"
PASSED = {"wakeful/qa": "success", "wakeful/secops": "success"}


def states(team, commit):
    return {name: state for name, (state, _) in team.hosted.statuses(commit).items()}


@pytest.mark.parametrize(
    ("method", "delete_branch"), [("merge", False), ("rebase", True), ("squash", False)]
)
def test_a_dependent_is_stacked_and_follows_a_parent_merged_by_any_method(
    team, method, delete_branch
):
    team.add("parse")
    team.add("cache", "echo more >> parse.txt", after=["parse"])
    main = team.hosted.tip()
    assert team.run() == {"parse": "approved", "cache": "approved"}
    assert team.agent()["state"] == "idle"
    assert team.hosted.tip() == main
    assert [team.pull(key).base for key in ("parse", "cache")] == ["main", "wakeful/task/parse"]
    assert team.task("cache")["pull_request"]["stacked_on"] == ["parse"]
    assert "passed  qa:" in team.pull("cache").body

    statuses = team.merge("parse", method, delete_branch=delete_branch)
    assert statuses == {"parse": "done", "cache": "approved"}
    assert team.task("parse")["commit"] == team.hosted.tip()
    assert (team.pull("cache").base, team.own_commits("cache")) == ("main", ["Do cache"])
    assert states(team, team.head("cache")) == PASSED

    assert team.merge("cache", method) == {"parse": "done", "cache": "done"}
    assert team.read("main", "parse.txt") == "parse\nmore"
    assert len(team.scripts.rounds()) == len(team.hosted.pulls()) == 2


def test_a_task_with_two_parents_has_the_work_of_both_until_they_are_merged(team):
    team.add("left")
    team.add("right")
    team.add("both", "cat left.txt right.txt > both.txt", after=["left", "right"])
    assert set(team.run().values()) == {"approved"}
    assert [team.pull(key).base for key in ("left", "right")] == ["main", "main"]
    assert team.read("wakeful/task/both", "both.txt") == "left\nright"
    team.merge("right")
    assert team.pull("both").base == "wakeful/task/left"
    team.merge("left")
    assert team.own_commits("both") == ["Do both"]
    assert set(team.merge("both").values()) == {"done"}


def test_unrelated_tasks_that_conflict_are_stacked_so_that_they_merge_in_order(team):
    team.add("one", "echo one > list.txt")
    team.add("two", 'if [ "$R" = 1 ]; then echo two; else echo one two; fi > list.txt')
    assert team.run() == {"one": "approved", "two": "approved"}
    assert "<<<<<<<" not in team.read("wakeful/task/two", "list.txt")
    assert "unmerged work of one, in: list.txt" in team.scripts.prompt("two", 2)
    assert (team.pull("two").base, team.task("two")["corrections"]) == ("wakeful/task/one", 0)
    team.merge("one")
    team.merge("two")
    assert team.read("main", "list.txt") == "one two"


def test_two_tasks_that_fail_together_are_never_both_offered(team):
    team.scripts.write("tests", "[ -e one.txt ] && [ -e three.txt ] && echo clash && exit 1")
    for key in ("one", "two", "three"):
        team.add(key)
    statuses = team.run(max_gate_corrections=1)
    assert statuses == {"one": "approved", "two": "approved", "three": "blocked"}
    assert "fails together with the unmerged work of one." in team.scripts.prompt("three", 2)
    assert len(team.hosted.pulls()) == 2


def test_a_branch_is_left_alone_while_base_moves_and_goes_back_when_they_conflict(team):
    team.add("edit", 'echo "round $R" > edit.txt')
    team.run()
    head = team.head("edit")
    team.hosted.commit("main", {"other.txt": "other\n"})
    team.look()
    assert team.head("edit") == head
    team.hosted.commit("main", {"edit.txt": "theirs\n"})
    assert team.look() == {"edit": "approved"}
    assert "conflicts with main, in: edit.txt" in team.scripts.prompt("edit", 2)
    assert team.merge("edit") == {"edit": "done"}


def test_a_restacked_branch_that_fails_its_tests_goes_back_and_is_not_pushed(team):
    team.scripts.write("tests", "[ -e new.txt ] && [ -e child.txt ] && echo clash && exit 1")
    team.add("parent")
    team.add("child", after=["parent"])
    team.run(max_gate_corrections=0)
    head = team.head("child")
    team.hosted.commit("main", {"new.txt": "new\n"})
    assert team.merge("parent") == {"parent": "done", "child": "blocked"}
    assert team.head("child") == head
    assert states(team, head)["wakeful/qa"] == "failure"
    assert "clash" in team.hosted.comments("pull", team.number("child"))[-1]


def test_a_merge_into_a_finished_parents_branch_is_not_done(team):
    team.add("parent")
    team.add("child", after=["parent"])
    team.run()
    for key in ("parent", "child"):
        team.hosted.merge(team.number(key))
    assert team.look() == {"parent": "done", "child": "approved"}
    assert (team.pull("child").state, team.pull("child").base) == ("open", "main")
    assert team.merge("child")["child"] == "done"
    assert team.hosted.files() == {"parent.txt", "child.txt"}


def test_a_merge_into_an_open_parent_is_done_when_the_parent_is(team):
    team.add("parent")
    team.add("child", after=["parent"])
    team.run()
    assert team.merge("child", delete_branch=True) == {"parent": "approved", "child": "approved"}
    assert team.merge("parent") == {"parent": "done", "child": "done"}
    assert team.hosted.files() == {"parent.txt", "child.txt"}
    assert len(team.hosted.pulls()) == 2


def test_closed_means_cancelled_and_cancelled_means_closed(team):
    team.add("closed")
    team.add("child", after=["closed"])
    team.add("cancelled")
    team.run()
    team.hosted.close_pull(team.number("closed"))
    team.post("tasks/cancelled/cancel")
    assert team.settle() == {"closed": "cancelled", "child": "approved", "cancelled": "cancelled"}
    assert team.pull("cancelled").state == "closed"
    assert "comes after closed, which is cancelled" in team.get("report")["warnings"][-1]
    assert team.add("later", after=["closed"])["waiting_on"] == ["closed"]

    first = team.number("closed")
    team.post("tasks/closed/reopen")
    assert team.settle()["later"] == "approved"
    assert team.number("closed") != first
    assert team.own_commits("child") == ["Do child"]


def test_with_manual_autonomy_nothing_reaches_the_forge_before_approval(team):
    team.add("first")
    team.add("second", after=["first"])
    assert team.run(autonomy="manual") == {"first": "approved", "second": "todo"}
    assert (team.hosted.tip("wakeful/task/first"), team.hosted.pulls()) == (None, [])
    team.post(f"approvals/{team.get('approvals')[0]['id']}/approve")
    assert team.settle() == {"first": "approved", "second": "approved"}
    assert [pull.branch for pull in team.hosted.pulls()] == ["wakeful/task/first"]
    assert [a["task"] for a in team.get("approvals", status="waiting")] == ["second"]


def test_what_would_strand_open_pull_requests_or_move_base_is_refused(team):
    team.hosted.commit("wakeful/task/one", {"theirs.txt": "Not ours.\n"})
    team.add("one")
    team.run()
    assert team.hosted.files("wakeful/task/one") == {"theirs.txt"}
    assert team.pull("one").branch == "wakeful/task/one-2"
    assert "merged on the forge" in team.refuses("merge")
    assert "deliver cannot change" in team.refuses("activate", deliver="branch")
    assert "base cannot change" in team.refuses("activate", base="release")
    team.merge("one")
    assert "Revert its pull request" in team.refuses("tasks/one/revert")


def test_with_a_target_merge_opens_one_pull_request_and_then_updates_it(team):
    team.add("one")
    team.run(deliver="branch")
    main = team.hosted.tip()
    opened = team.ask_gates("merge")
    team.add("two")
    team.settle()
    assert team.ask_gates("merge")["url"] == opened["url"]
    (pull,) = team.hosted.pulls()
    assert (pull.branch, pull.base, team.hosted.tip()) == ("wakeful/integration", "main", main)
    assert "Do one\nDo two" in pull.body
    assert states(team, team.hosted.tip(pull.branch)) == PASSED
    team.hosted.merge(pull.number, delete_branch=True)
    assert "Nothing to merge" in team.ask_gates("merge")["message"]
    assert team.statuses() == {"one": "done", "two": "done"}
