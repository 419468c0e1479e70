"""A task's pull request is stacked on those of its parents, and follows them as they change."""

import pytest

FORGE = "github"
PASSED = {"wakeful/qa": "success", "wakeful/secops": "success"}


def gate_states(project, commit):
    return {name: state for name, (state, _) in project.hosted.statuses(commit).items()}


@pytest.mark.parametrize(
    ("method", "delete_branch"),
    [
        ("squash", False),
        pytest.param("merge", False, marks=pytest.mark.extended),
        pytest.param("rebase", True, marks=pytest.mark.extended),
    ],
)
def test_a_dependent_is_stacked_and_follows_a_parent_merged_by_any_method(
    project, method, delete_branch
):
    project.add("parse")
    project.add("cache", "echo more >> parse.txt", after=["parse"])
    main = project.hosted.tip()
    assert project.run() == {"parse": "approved", "cache": "approved"}
    assert project.agent()["state"] == "idle"
    assert project.hosted.tip() == main
    assert [project.pull(key).base for key in ("parse", "cache")] == ["main", "wakeful/task/parse"]
    assert project.task("cache")["pull_request"]["stacked_on"] == ["parse"]
    assert "passed  qa:" in project.pull("cache").body

    statuses = project.merge("parse", method, delete_branch=delete_branch)
    assert statuses == {"parse": "done", "cache": "approved"}
    assert project.task("parse")["commit"] == project.hosted.tip()
    assert (project.pull("cache").base, project.own_commits("cache")) == ("main", ["Do cache"])
    assert gate_states(project, project.head("cache")) == PASSED

    assert project.merge("cache", method) == {"parse": "done", "cache": "done"}
    assert project.read("main", "parse.txt") == "parse\nmore"
    assert len(project.scripts.rounds()) == len(project.hosted.pulls()) == 2


@pytest.mark.extended
def test_a_task_with_two_parents_has_the_work_of_both_until_they_are_merged(project):
    project.add("left")
    project.add("right")
    project.add("both", "cat left.txt right.txt > both.txt", after=["left", "right"])
    assert set(project.run().values()) == {"approved"}
    assert [project.pull(key).base for key in ("left", "right")] == ["main", "main"]
    assert project.read("wakeful/task/both", "both.txt") == "left\nright"
    project.merge("right")
    assert project.pull("both").base == "wakeful/task/left"
    project.merge("left")
    assert project.own_commits("both") == ["Do both"]
    assert set(project.merge("both").values()) == {"done"}


@pytest.mark.extended
def test_unrelated_tasks_that_conflict_are_stacked_so_that_they_merge_in_order(project):
    project.add("one", "echo one > list.txt")
    project.add("two", 'if [ "$R" = 1 ]; then echo two; else echo one two; fi > list.txt')
    assert project.run() == {"one": "approved", "two": "approved"}
    assert "<<<<<<<" not in project.read("wakeful/task/two", "list.txt")
    assert "unmerged work of one, in: list.txt" in project.scripts.prompt("two", 2)
    assert (project.pull("two").base, project.task("two")["corrections"]) == ("wakeful/task/one", 0)
    project.merge("one")
    project.merge("two")
    assert project.read("main", "list.txt") == "one two"


@pytest.mark.extended
def test_two_tasks_that_fail_together_are_never_both_offered(project):
    project.scripts.write("tests", "[ -e one.txt ] && [ -e three.txt ] && echo clash && exit 1")
    for key in ("one", "two", "three"):
        project.add(key)
    statuses = project.run(max_gate_corrections=1)
    assert statuses == {"one": "approved", "two": "approved", "three": "blocked"}
    assert "fails together with the unmerged work of one." in project.scripts.prompt("three", 2)
    assert len(project.hosted.pulls()) == 2


@pytest.mark.extended
def test_a_branch_is_left_alone_while_base_moves_and_goes_back_when_they_conflict(project):
    project.add("edit", 'echo "round $R" > edit.txt')
    project.run()
    head = project.head("edit")
    project.hosted.commit("main", {"other.txt": "other\n"})
    project.sync()
    assert project.head("edit") == head
    project.hosted.commit("main", {"edit.txt": "theirs\n"})
    assert project.sync() == {"edit": "approved"}
    assert "conflicts with main, in: edit.txt" in project.scripts.prompt("edit", 2)
    assert project.merge("edit") == {"edit": "done"}


@pytest.mark.extended
def test_a_restacked_branch_that_fails_its_tests_goes_back_and_is_not_pushed(project):
    project.scripts.write("tests", "[ -e new.txt ] && [ -e child.txt ] && echo clash && exit 1")
    project.add("parent")
    project.add("child", after=["parent"])
    project.run(max_gate_corrections=0)
    head = project.head("child")
    project.hosted.commit("main", {"new.txt": "new\n"})
    assert project.merge("parent") == {"parent": "done", "child": "blocked"}
    assert project.head("child") == head
    assert gate_states(project, head)["wakeful/qa"] == "failure"
    assert "clash" in project.hosted.comments("pull", project.number("child"))[-1]


@pytest.mark.extended
def test_a_merge_into_a_finished_parents_branch_is_not_done(project):
    project.add("parent")
    project.add("child", after=["parent"])
    project.run()
    for key in ("parent", "child"):
        project.hosted.merge(project.number(key))
    assert project.sync() == {"parent": "done", "child": "approved"}
    assert (project.pull("child").state, project.pull("child").base) == ("open", "main")
    assert project.merge("child")["child"] == "done"
    assert project.hosted.files() == {"parent.txt", "child.txt"}


@pytest.mark.extended
def test_a_merge_into_an_open_parent_is_done_when_the_parent_is(project):
    project.add("parent")
    project.add("child", after=["parent"])
    project.run()
    assert project.merge("child", delete_branch=True) == {"parent": "approved", "child": "approved"}
    assert project.merge("parent") == {"parent": "done", "child": "done"}
    assert project.hosted.files() == {"parent.txt", "child.txt"}
    assert len(project.hosted.pulls()) == 2


@pytest.mark.extended
def test_closed_means_cancelled_and_cancelled_means_closed(project):
    project.add("closed")
    project.add("child", after=["closed"])
    project.add("cancelled")
    project.run()
    project.hosted.close_pull(project.number("closed"))
    project.post("tasks/cancelled/cancel")
    assert project.settle() == {
        "closed": "cancelled",
        "child": "approved",
        "cancelled": "cancelled",
    }
    assert project.pull("cancelled").state == "closed"
    assert "comes after closed, which is cancelled" in project.get("report")["warnings"][-1]
    assert project.add("later", after=["closed"])["waiting_on"] == ["closed"]

    first = project.number("closed")
    project.post("tasks/closed/reopen")
    assert project.settle()["later"] == "approved"
    assert project.number("closed") != first
    assert project.own_commits("child") == ["Do child"]


def test_with_manual_autonomy_nothing_reaches_the_forge_before_approval(project):
    project.add("first")
    project.add("second", after=["first"])
    assert project.run(autonomy="manual") == {"first": "approved", "second": "todo"}
    assert (project.hosted.tip("wakeful/task/first"), project.hosted.pulls()) == (None, [])
    project.post(f"approvals/{project.get('approvals')[0]['id']}/approve")
    assert project.settle() == {"first": "approved", "second": "approved"}
    assert [pull.branch for pull in project.hosted.pulls()] == ["wakeful/task/first"]
    assert [a["task"] for a in project.get("approvals", status="waiting")] == ["second"]


@pytest.mark.extended
def test_what_would_strand_open_pull_requests_or_move_base_is_refused(project):
    project.hosted.commit("wakeful/task/one", {"theirs.txt": "Not ours.\n"})
    project.add("one")
    project.run()
    assert project.hosted.files("wakeful/task/one") == {"theirs.txt"}
    assert project.pull("one").branch == "wakeful/task/one-2"
    assert "merged on the forge" in project.refuses("merge")
    assert "deliver cannot change" in project.refuses("activate", deliver="branch")
    assert "base cannot change" in project.refuses("activate", base="release")
    project.merge("one")
    assert "Revert its pull request" in project.refuses("tasks/one/revert")


@pytest.mark.extended
def test_with_a_target_merge_opens_one_pull_request_and_then_updates_it(project):
    project.add("one")
    project.run(deliver="branch")
    main = project.hosted.tip()
    opened = project.ask_gates("merge")
    project.add("two")
    project.settle()
    assert project.ask_gates("merge")["url"] == opened["url"]
    (pull,) = project.hosted.pulls()
    assert (pull.branch, pull.base, project.hosted.tip()) == ("wakeful/integration", "main", main)
    assert "Do one\nDo two" in pull.body
    assert gate_states(project, project.hosted.tip(pull.branch)) == PASSED
    project.hosted.merge(pull.number, delete_branch=True)
    assert "Nothing to merge" in project.ask_gates("merge")["message"]
    assert project.statuses() == {"one": "done", "two": "done"}
