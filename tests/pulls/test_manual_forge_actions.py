"""People merge, close, reopen and push on the forge, in any order."""

import pytest

FORGE = "github"
BRANCH = "wakeful/task/child"


def run_parent_and_child(project, script=None):
    project.add("parent", script)
    project.add("child", script, after=["parent"])
    project.run(max_gate_corrections=0)


@pytest.mark.extended
def test_what_a_person_merged_in_from_base_is_not_the_tasks_own(project):
    run_parent_and_child(project)
    project.hosted.merge(project.number("parent"))
    project.hosted.commit("main", {"oops.txt": "oops\n"})
    project.hosted.fetch()
    project.hosted.git("checkout", "--quiet", "--detach", f"origin/{BRANCH}")
    project.hosted.git("merge", "--quiet", "--no-edit", "origin/main")
    project.hosted.git("push", "--quiet", project.hosted.url, f"HEAD:{BRANCH}")
    project.hosted.commit("main", {"oops.txt": None})
    project.sync()
    project.merge("child")
    assert project.hosted.files() == {"parent.txt", "child.txt"}


@pytest.mark.extended
def test_a_stack_merged_from_the_top_down_is_done(project):
    for key, after in (("a", []), ("b", ["a"]), ("c", ["b"])):
        project.add(key, 'echo "$K" > line.txt', after=after)
    project.run()
    for key in "cba":
        project.hosted.merge(project.number(key), delete_branch=True)
    assert set(project.sync().values()) == {"done"}
    assert len(project.hosted.pulls()) == len(project.scripts.rounds()) == 3
    assert project.read("main", "line.txt") == "c"


@pytest.mark.extended
def test_work_that_was_undone_on_its_parents_branch_is_not_done(project):
    run_parent_and_child(project)
    project.merge("child")
    project.hosted.commit("wakeful/task/parent", {"child.txt": None})
    assert project.merge("parent") == {"parent": "done", "child": "approved"}
    assert project.pull("child").state == "open"


@pytest.mark.extended
def test_a_branch_that_a_person_emptied_is_not_done(project):
    project.add("child")
    project.run()
    project.hosted.fetch()
    project.hosted.git("push", "--quiet", "--force", project.hosted.url, f"origin/main:{BRANCH}")
    assert "took its work off the branch" in project.ask_gates("sync")["message"]
    assert project.settle() == {"child": "approved"}


@pytest.mark.extended
def test_a_pull_request_that_is_opened_again_and_merged_is_done(project):
    run_parent_and_child(project)
    project.hosted.close_pull(project.number("parent"))
    assert project.sync()["parent"] == "cancelled"
    project.hosted.reopen_pull(project.number("parent"))
    assert project.merge("parent") == {"parent": "done", "child": "approved"}
    assert project.pull("child").base == "main"


@pytest.mark.extended
def test_a_push_to_a_blocked_tasks_branch_is_judged_and_kept(project):
    project.add("child", 'echo "$R" > child.txt')
    project.run(max_gate_corrections=0)
    project.hosted.request_changes(project.number("child"), "No.")
    assert project.sync() == {"child": "blocked"}
    mended = project.hosted.commit(BRANCH, {"mended.txt": "mended\n"})
    project.sync()
    assert project.hosted.statuses(mended)["wakeful/qa"][0] == "success"
    assert "would undo that" in project.refuses("tasks/child/unblock", fresh=True)
    project.post("tasks/child/unblock")
    assert project.settle() == {"child": "approved"}
    assert project.hosted.files(BRANCH) == {"child.txt", "mended.txt"}


@pytest.mark.extended
def test_a_pull_request_that_fails_by_itself_is_blamed_on_no_other_task(project):
    project.scripts.write("tests", "[ -e old.txt ] && [ -e new.txt ] && echo clash && exit 1")
    project.add("old")
    project.run(max_gate_corrections=0)
    project.hosted.commit("main", {"new.txt": "new\n"})
    project.add("innocent")
    assert project.settle() == {"old": "blocked", "innocent": "approved"}
    assert project.pull("innocent").base == "main"
    assert project.hosted.statuses(project.head("old"))["wakeful/qa"][0] == "failure"


def test_work_whose_base_moved_during_its_round_is_tested_again_before_its_push(project):
    project.scripts.write("tests", "[ -e one.txt ] && [ -e new.txt ] && echo clash && exit 1")
    project.scripts.hold("one")
    project.add("one", "work; pass one")
    project.activate(max_gate_corrections=0)
    project.until_reached("one")
    project.hosted.commit("main", {"new.txt": "new\n"})
    project.scripts.release()
    assert project.settle() == {"one": "blocked"}
    reason = project.task("one")["blocked"]["reason"]
    assert "passed alone" in reason and "clash" in reason
    assert not project.hosted.pulls()


def test_an_issue_that_closed_before_its_work_reached_base_keeps_its_task(project):
    def send(*tasks, **more):
        project.post("import", backlog={"source": "issues:night", "tasks": tasks, **more})

    send({"key": "issue-1", "title": "One"})
    project.run(max_gate_corrections=0)
    project.hosted.set_status(project.head("issue-1"), "ci", "failure")
    project.sync()
    outside = [{"task": "issue-2", "name": name} for name in ("issue-1", "issue-9")]
    send({"key": "issue-2", "title": "Two"}, ticked=["issue-1", "issue-9"], outside=outside)
    assert project.settle() == {"issue-1": "blocked", "issue-2": "todo"}
    assert project.task("issue-2")["waiting_on"] == ["issue-1"]


@pytest.mark.extended
def test_parents_that_people_have_set_against_each_other_trip_no_breaker(project):
    project.add("left")
    project.add("right")
    project.run(max_consecutive_blocked=1)
    for key in ("left", "right"):
        project.hosted.commit(f"wakeful/task/{key}", {"both.txt": key})
    project.sync()
    project.add("child", after=["left", "right"])
    assert project.settle()["child"] == "blocked"
    assert "in both.txt" in project.task("child")["blocked"]["reason"]
    assert project.agent()["state"] == "idle"
