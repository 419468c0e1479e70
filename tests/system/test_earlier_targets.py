"""After the target is changed, work that stayed on an earlier target is still accounted for."""

import pytest

from tests.system.test_following_base import TARGET, fast_forward, squash_in_own_words


def test_choosing_another_base_and_target_leaves_merged_tasks_done(project):
    project.repository.git("branch", "release")
    project.add("one")
    project.run()
    fast_forward(project.repository)
    project.ask_gates("sync")
    project.set(base="release")
    assert project.ask_gates("sync")["status"] == "done"
    assert project.statuses() == {"one": "done"}

    project.add("two")
    project.settle()
    project.repository.git("branch", "--force", "release", TARGET)
    project.repository.git("branch", "-D", TARGET)
    project.set(base="main", target="wakeful/other")
    assert project.ask_gates("sync")["status"] == "done"
    assert project.statuses() == {"one": "done", "two": "done"}


@pytest.mark.extended
def test_an_earlier_target_may_be_merged_into_the_new_one_and_deleted_later(project):
    project.add("one", "echo 1 > shared")
    project.add("two", "echo 2 > shared")
    project.run()
    project.set(target="wakeful/other")
    git = project.repository.git
    git("switch", "--quiet", "--create", "wakeful/other")
    git("merge", "--no-ff", "--no-edit", TARGET)
    git("switch", "--quiet", "main")
    project.repository.commit({"news": "mine\n"})
    project.ask_gates("sync")
    git("branch", "-D", TARGET)
    project.ask_gates("sync")
    assert project.statuses() == {"one": "done", "two": "done"}


def test_no_task_starts_without_work_that_stayed_on_an_earlier_target(project):
    project.add("one")
    project.run()
    project.set(target="wakeful/other")
    project.add("dependent", "[ -e one.txt ] && work", after=["one"])
    project.add("apart")
    assert project.settle() == {"one": "done", "dependent": "blocked", "apart": "done"}
    assert f"is on {TARGET}" in project.task("dependent")["blocked"]["reason"]

    squash_in_own_words(project.repository)
    project.repository.commit({"one.txt": "Edited since.\n"})
    project.repository.git("branch", "-D", TARGET)
    project.post("tasks/dependent/unblock")
    assert project.settle()["dependent"] == "blocked"
    assert len(project.scripts.rounds()) == 2

    project.ask_gates("sync")
    project.post("tasks/dependent/unblock")
    assert set(project.settle().values()) == {"done"}


def test_no_task_lands_without_an_earlier_targets_work_which_is_undone_once_deleted(project):
    project.add("one")
    project.run()
    project.set(autonomy="manual")
    project.add("dependent", after=["one"])
    assert project.settle()["dependent"] == "approved"
    project.set(target="wakeful/other")
    project.post(f"approvals/{project.get('approvals')[0]['id']}/approve")
    assert project.settle()["dependent"] == "blocked"

    project.repository.git("branch", "-D", TARGET)
    (warning,) = project.ask_gates("sync")["warnings"]
    assert f"{TARGET} was deleted" in warning
    assert project.statuses()["one"] == "reverted"
