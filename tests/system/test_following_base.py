"""The target follows base, whatever people do to either branch between two runs."""

import pytest

from tests.support.audit import audit
from tests.support.project import Project
from tests.support.tiers import extended

TARGET = "wakeful/integration"


def fast_forward(repository):
    repository.git("merge", "--ff-only", TARGET)


def merge_commit(repository):
    repository.git("merge", "--no-ff", "--message", "Merge", TARGET)


def squash(repository):
    repository.git("merge", "--squash", TARGET)
    repository.git("commit", "--no-edit")


def squash_in_own_words(repository):
    repository.git("merge", "--squash", TARGET)
    repository.git("commit", "--message", "Last night's work")


def edit(repository):
    repository.commit({"t0.txt": "mine\n"})


def delete(repository):
    repository.commit({"t1.txt": None})


def delete_with_the_target(repository):
    delete(repository)
    repository.git("branch", "-D", TARGET)


def rewrite(repository):
    repository.git("rm", "--quiet", "t1.txt")
    repository.git("commit", "--amend", "--allow-empty", "--message", "Rewritten")


def stop_stack(stack):
    stack.run_only([])
    stack.nats.stop()
    stack.postgres.stop()


def run_again(project):
    checked = project.ask_gates("check")
    assert checked["status"] == "done", checked["message"]
    assert project.ask_gates("prepare", check=checked["id"])["status"] == "done"
    return project.run()


@pytest.mark.parametrize(
    "merge", [squash, *extended(fast_forward, merge_commit, squash_in_own_words)]
)
def test_nothing_removed_comes_back_and_nothing_is_done_twice(stack, tmp_path, merge):
    afterwards = (edit, delete, delete_with_the_target, rewrite)
    projects = {then: Project(stack, tmp_path / then.__name__) for then in afterwards}
    for project in projects.values():
        project.add_many(2)
        project.run()
    stop_stack(stack)
    for then, project in projects.items():
        merge(project.repository)
        then(project.repository)
    stack.start()

    for then, project in projects.items():
        base = project.repository.tip("main")
        project.add("new", after=["t0"])
        t1 = "reverted" if (merge, then) == (fast_forward, rewrite) else "done"
        assert run_again(project) == {"t0": "done", "t1": t1, "new": "done"}, then
        assert project.repository.git("diff", "--name-only", "main", TARGET) == "new.txt", then
        assert project.repository.git("rev-parse", f"{TARGET}^") == base, then
        assert project.repository.tip("main") == base
        assert len(project.scripts.rounds()) == 3


@pytest.mark.extended
def test_undelivered_work_and_a_persons_commit_move_onto_the_new_base(project):
    repository = project.repository
    project.add_many(3)
    project.run()
    repository.git("switch", "--quiet", TARGET)
    repository.commit({"by-hand": "mine\n"}, "A fix by hand")
    repository.git("switch", "--quiet", "main")
    repository.git("cherry-pick", "--no-commit", project.task("t1")["commit"])
    repository.commit({"other": "news\n"}, "Take one")

    assert project.ask_gates("sync")["status"] == "done"
    assert repository.landed() == ["t0", "t2", ""]
    assert repository.git("log", "-1", "--format=%an: %s", TARGET) == "A User: A fix by hand"
    assert repository.git("rev-parse", f"{TARGET}~3") == repository.tip("main")
    assert project.task("t2")["commit"] == repository.git("rev-parse", f"{TARGET}^")


def test_a_squash_of_tasks_that_changed_the_same_lines_is_recognised(project):
    project.scripts.write("default", 'echo "$K" > README.md')
    project.add_many(3)
    project.run()
    squash_in_own_words(project.repository)
    project.repository.commit({"README.md": "mine\n"})
    assert project.ask_gates("sync")["status"] == "done"
    assert project.repository.tip() == project.repository.tip("main")


@pytest.mark.extended
def test_what_a_person_takes_out_of_base_leaves_the_target_too(project):
    project.repository.commit({"mistake": "oops\n"})
    project.add("one")
    project.run()
    project.repository.git("reset", "--hard", "HEAD^")
    project.ask_gates("sync")
    assert project.repository.files() == {"one.txt"}


def test_base_moving_during_a_run_is_followed_before_the_next_landing(project):
    project.scripts.hold("second")
    project.add("first")
    project.add("second", "pass second; work")
    project.activate()
    project.until_reached("second")
    base = project.repository.commit({"news": "mine\n"})
    project.scripts.release()
    project.settle()
    assert project.repository.landed() == ["first", "second"]
    assert project.repository.git("rev-parse", f"{TARGET}~2") == base


@pytest.mark.extended
def test_rounds_start_from_the_latest_base_that_works_also_before_the_first_landing(stack, project):
    repository = project.repository
    run_again(project)
    repository.commit({"red.bad": ""})
    project.add("one")
    assert (project.settle(), project.task("one")["rounds"]) == ({"one": "done"}, 1)
    assert "by itself" in project.get()["cannot_follow"]

    # Nothing lands and nobody asks, so only the gates' timer can notice the fix.
    fixed = repository.commit({"red.bad": None})
    stack.sql("UPDATE targets SET rebuild_due = now() WHERE project = $1", project.id)
    project.wait(lambda: not project.get()["cannot_follow"])
    assert repository.git("rev-parse", f"{TARGET}~") == fixed

    project.post("pause")
    repository.commit({"news": ""})
    project.add("two", "test -e news && work")
    assert project.run() == {"one": "done", "two": "done"}


def test_a_coder_resolves_a_conflict_with_base_in_a_run_and_not_for_sync(project):
    project.add("t0")
    project.add(
        "t1", 'if [ "$R" = 1 ]; then work; else grep -q "<<<" t1.txt && echo both >t1.txt; fi'
    )
    project.add("t2")
    project.run()
    before = project.repository.tip()
    base = project.repository.commit({"t1.txt": "mine\n"})
    assert "t1.txt" in project.ask_gates("sync")["message"]
    project.until_wakes_are_handled()
    assert (project.repository.tip(), len(project.scripts.rounds())) == (before, 3)

    project.add("new", after=["t1"])
    assert set(project.run().values()) == {"done"}
    assert project.repository.landed() == ["t0", "t1", "t2", "new"]
    assert project.repository.git("show", f"{project.task('t1')['commit']}:t1.txt") == "both"
    assert project.repository.git("rev-parse", f"{TARGET}~4") == base
    assert "main has since changed" in project.scripts.prompt("t1", 2)
    assert project.get()["cannot_follow"] is None
    audit(project)


@pytest.mark.extended
def test_a_task_that_base_has_made_needless_leaves_the_target_with_a_flag(project):
    project.add("one", 'if [ "$R" = 1 ]; then work; else echo mine >one.txt; fi')
    project.run()
    base = project.repository.commit({"one.txt": "mine\n"})
    assert (project.run(), project.repository.tip()) == ({"one": "done"}, base)
    assert "Nothing is left" in str(project.task("one")["flags"])


def test_a_conflict_that_a_person_resolves_by_merging_stays_resolved(project):
    repository = project.repository
    project.add_many(2)
    project.run()
    repository.commit({"t1.txt": "mine\n"})
    repository.git("switch", "--quiet", TARGET)
    repository.git("merge", "--strategy-option=theirs", "--message", "Merge main", "main")
    repository.git("switch", "--quiet", "main")
    merged = repository.tip()
    assert project.ask_gates("sync")["commit"] == merged

    repository.commit({"later": "news\n"})
    assert project.ask_gates("sync")["status"] == "done"
    assert repository.git("diff", "--name-only", "main", TARGET) == "t0.txt"
    assert set(project.statuses().values()) == {"done"}


@pytest.mark.extended
def test_work_deleted_with_the_target_and_never_merged_is_no_longer_called_done(project):
    project.add("one")
    project.run()
    project.post("pause")
    project.repository.git("branch", "-D", TARGET)
    project.add("dependent", after=["one"])
    project.add("apart")
    assert run_again(project) == {"one": "reverted", "dependent": "todo", "apart": "done"}
    assert project.repository.files() == {"apart.txt"}
    assert "+one" in project.diff("one")


def commit_on_the_target(repository):
    repository.git("switch", "--quiet", TARGET)
    repository.commit({"by-hand": "mine\n"}, "A fix by hand")
    repository.git("switch", "--quiet", "main")


@pytest.mark.extended
def test_picking_two_tasks_keeps_a_persons_commit_and_says_what_was_left_out(project):
    repository = project.repository
    project.add_many(2)
    project.run()
    commit_on_the_target(repository)
    project.add("last")
    project.settle()
    repository.git("cherry-pick", "-n", *(project.task(key)["commit"] for key in ("t0", "last")))
    repository.commit({}, "Take two")

    assert "t1: main took the work around it" in project.ask_gates("sync")["warnings"][0]

    assert repository.git("diff", "--name-only", "main", TARGET) == "by-hand"
    assert project.statuses() == {"t0": "done", "t1": "reverted", "last": "done"}


@pytest.mark.parametrize("tasks", [1, 2])
@pytest.mark.extended
def test_files_removed_inside_a_squash_do_not_come_back(project, tasks):
    project.scripts.write("default", 'for end in txt py md; do echo "$K $end" > "$K.$end"; done')
    keys = project.add_many(tasks)
    project.run()
    project.repository.git("merge", "--squash", TARGET)
    project.repository.commit({f"{key}.md": None for key in keys}, "Without the notes")

    assert "The rest is left out: t0.md" in project.ask_gates("sync")["warnings"][0]

    assert project.repository.tip() == project.repository.tip("main")
    assert set(project.statuses().values()) == {"done"}


def test_taking_one_file_early_leaves_the_rest_of_its_task_on_the_target(project):
    project.add("one", "work; echo more > more")
    project.run()
    project.repository.git("checkout", TARGET, "--", "one.txt")
    project.repository.commit({}, "Borrow a file")

    assert "stays on the target: more" in project.ask_gates("sync")["warnings"][0]

    assert project.repository.git("diff", "--name-only", "main", TARGET) == "more"


def test_a_persons_commit_that_was_squashed_and_then_removed_does_not_come_back(project):
    project.add("one")
    project.run()
    commit_on_the_target(project.repository)
    squash(project.repository)
    project.repository.commit({"by-hand": None})
    project.ask_gates("sync")
    assert project.repository.tip() == project.repository.tip("main")


def test_work_of_a_merge_that_is_undone_is_no_longer_called_done(project):
    project.add("one")
    project.run()
    project.post("pause")
    before = project.repository.tip("main")
    fast_forward(project.repository)
    project.ask_gates("sync")
    project.repository.git("reset", "--hard", before)
    project.repository.commit({"news": "mine\n"})
    project.add("dependent", after=["one"])

    assert run_again(project) == {"one": "reverted", "dependent": "todo"}
    assert project.repository.files() == {"news"}


@pytest.mark.extended
def test_a_revert_keeps_a_persons_commit_from_before_their_merge(project):
    repository = project.repository
    project.add("one")
    project.run()
    commit_on_the_target(repository)
    repository.commit({"news": "mine\n"})
    repository.git("switch", "--quiet", TARGET)
    repository.git("merge", "--message", "Merge main", "main")
    repository.git("switch", "--quiet", "main")

    assert project.ask_gates("tasks/one/revert")["status"] == "done"

    assert repository.files() == {"by-hand", "news"}


def test_saved_work_does_not_bring_back_a_file_that_base_has_deleted(project):
    project.repository.commit({"old": "one\n"})
    project.add("late", '[ "$R" = 2 ] || { work; echo two >> old; exit 1; }')
    project.run()
    project.repository.commit({"old": None})
    project.post("tasks/late/unblock")

    assert project.settle() == {"late": "done"}
    assert project.repository.files() == {"late.txt"}
    assert "- old" in project.scripts.prompt("late", 2)


@pytest.mark.extended
def test_taking_one_folder_early_is_no_squash(project):
    project.scripts.write(
        "default", "mkdir -p docs; for f in $K.a $K.b docs/$K; do echo $f >$f; done"
    )
    project.add_many(2)
    project.run()
    project.repository.git("checkout", TARGET, "--", "docs")
    project.repository.commit({}, "Borrow the docs")
    project.ask_gates("sync")
    assert project.repository.files() >= {"t0.a", "t1.b"}


@pytest.mark.extended
def test_a_merge_that_is_taken_back_at_once_leaves_the_target_whole(project):
    project.add("one")
    project.run()
    commit_on_the_target(project.repository)
    project.repository.commit({"news": "mine\n"})
    merge_commit(project.repository)
    project.repository.git("reset", "--hard", "ORIG_HEAD")
    project.ask_gates("sync")
    assert project.repository.landed() == ["one", ""]
    assert project.statuses() == {"one": "done"}


@pytest.mark.extended
def test_another_backlogs_task_with_the_same_key_delivers_nothing(project):
    project.add("T001", "work; echo > more; echo Ours > README.md")
    project.run()
    same_file = {"README.md": project.repository.git("show", f"{TARGET}:README.md") + "\n"}
    project.repository.commit(same_file, "Another job\n\nWakeful-Task: T001")
    project.repository.commit({"theirs": "x\n"}, "Do T001\n\nWakeful-Task: T001")
    project.ask_gates("sync")
    assert project.repository.git("diff", "--name-only", "main", TARGET) == "T001.txt\nmore"


@pytest.mark.extended
def test_reworded_tasks_are_recognised_by_their_content_and_take_no_others_along(project):
    project.add_many(4)
    project.run()
    project.repository.git("checkout", TARGET, "--", "t0.txt", "t3.txt")
    trailers = "".join(f"\nWakeful-Task: {key}" for key in ("t0", "t2", "t3"))
    project.repository.commit({"t2.txt": "Touched up.\n"}, f"In my words\n{trailers}")
    project.repository.commit({"t0.txt": None})
    project.ask_gates("sync")
    assert project.repository.git("diff", "--name-only", "main", TARGET) == "t1.txt"
    assert set(project.statuses().values()) == {"done"}
