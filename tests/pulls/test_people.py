"""People merge, close and push in orders of their own."""

FORGE = "github"
BRANCH = "wakeful/task/child"


def family(team, script=None):
    team.add("parent", script)
    team.add("child", script, after=["parent"])
    team.run(max_gate_corrections=0)


def test_what_a_person_merged_in_from_base_is_not_the_tasks_own(team):
    family(team)
    team.hosted.merge(team.number("parent"))
    team.hosted.commit("main", {"oops.txt": "oops\n"})
    team.hosted.fetch()
    team.hosted.git("checkout", "--quiet", "--detach", f"origin/{BRANCH}")
    team.hosted.git("merge", "--quiet", "--no-edit", "origin/main")
    team.hosted.git("push", "--quiet", team.hosted.url, f"HEAD:{BRANCH}")
    team.hosted.commit("main", {"oops.txt": None})
    team.look()
    team.merge("child")
    assert team.hosted.files() == {"parent.txt", "child.txt"}


def test_a_stack_merged_from_the_top_down_is_done(team):
    for key, after in (("a", []), ("b", ["a"]), ("c", ["b"])):
        team.add(key, 'echo "$K" > line.txt', after=after)
    team.run()
    for key in "cba":
        team.hosted.merge(team.number(key), delete_branch=True)
    assert set(team.look().values()) == {"done"}
    assert len(team.hosted.pulls()) == len(team.scripts.rounds()) == 3
    assert team.read("main", "line.txt") == "c"


def test_work_that_was_undone_on_its_parents_branch_is_not_done(team):
    family(team)
    team.merge("child")
    team.hosted.commit("wakeful/task/parent", {"child.txt": None})
    assert team.merge("parent") == {"parent": "done", "child": "approved"}
    assert team.pull("child").state == "open"


def test_a_branch_that_a_person_emptied_is_not_done(team):
    team.add("child")
    team.run()
    team.hosted.fetch()
    team.hosted.git("push", "--quiet", "--force", team.hosted.url, f"origin/main:{BRANCH}")
    assert "took its work off the branch" in team.ask_gates("sync")["message"]
    assert team.settle() == {"child": "approved"}


def test_a_pull_request_that_is_opened_again_and_merged_is_done(team):
    family(team)
    team.hosted.close_pull(team.number("parent"))
    assert team.look()["parent"] == "cancelled"
    team.hosted.reopen_pull(team.number("parent"))
    assert team.merge("parent") == {"parent": "done", "child": "approved"}
    assert team.pull("child").base == "main"


def test_a_push_to_a_blocked_tasks_branch_is_judged_and_kept(team):
    team.add("child", 'echo "$R" > child.txt')
    team.run(max_gate_corrections=0)
    team.hosted.request_changes(team.number("child"), "No.")
    assert team.look() == {"child": "blocked"}
    mended = team.hosted.commit(BRANCH, {"mended.txt": "mended\n"})
    team.look()
    assert team.hosted.statuses(mended)["wakeful/qa"][0] == "success"
    assert "would undo that" in team.refuses("tasks/child/unblock", fresh=True)
    team.post("tasks/child/unblock")
    assert team.settle() == {"child": "approved"}
    assert team.hosted.files(BRANCH) == {"child.txt", "mended.txt"}


def test_a_pull_request_that_fails_by_itself_is_blamed_on_no_other_task(team):
    team.scripts.write("tests", "[ -e old.txt ] && [ -e new.txt ] && echo clash && exit 1")
    team.add("old")
    team.run(max_gate_corrections=0)
    team.hosted.commit("main", {"new.txt": "new\n"})
    team.add("innocent")
    assert team.settle() == {"old": "blocked", "innocent": "approved"}
    assert team.pull("innocent").base == "main"
    assert team.hosted.statuses(team.head("old"))["wakeful/qa"][0] == "failure"


def test_work_whose_base_moved_during_its_round_is_tested_again_before_its_push(team):
    team.scripts.write("tests", "[ -e one.txt ] && [ -e new.txt ] && echo clash && exit 1")
    team.scripts.hold("one")
    team.add("one", "work; pass one")
    team.activate(max_gate_corrections=0)
    team.until_reached("one")
    team.hosted.commit("main", {"new.txt": "new\n"})
    team.scripts.release()
    assert team.settle() == {"one": "blocked"}
    reason = team.task("one")["blocked"]["reason"]
    assert "passed alone" in reason and "clash" in reason
    assert not team.hosted.pulls()


def test_an_issue_that_closed_before_its_work_reached_base_keeps_its_task(team):
    def send(*tasks, **more):
        team.post("import", backlog={"source": "issues:night", "tasks": tasks, **more})

    send({"key": "issue-1", "title": "One"})
    team.run(max_gate_corrections=0)
    team.hosted.set_status(team.head("issue-1"), "ci", "failure")
    team.look()
    outside = [{"task": "issue-2", "name": name} for name in ("issue-1", "issue-9")]
    send({"key": "issue-2", "title": "Two"}, ticked=["issue-1", "issue-9"], outside=outside)
    assert team.settle() == {"issue-1": "blocked", "issue-2": "todo"}
    assert team.task("issue-2")["waiting_on"] == ["issue-1"]


def test_parents_that_people_have_set_against_each_other_trip_no_breaker(team):
    team.add("left")
    team.add("right")
    team.run(max_consecutive_blocked=1)
    for key in ("left", "right"):
        team.hosted.commit(f"wakeful/task/{key}", {"both.txt": key})
    team.look()
    team.add("child", after=["left", "right"])
    assert team.settle()["child"] == "blocked"
    assert "in both.txt" in team.task("child")["blocked"]["reason"]
    assert team.agent()["state"] == "idle"
