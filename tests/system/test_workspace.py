"""Mirrors and worktrees are created, reused and removed, and work in them is never lost."""

import os
import shutil
from pathlib import Path

import pytest

from tests.support.project import Project
from wakeful.foundation.locks import lock, try_lock
from wakeful.git import file_fingerprints


def worktree(project, key):
    return Path(project.task(key)["history"][-1]["worktree"])


@pytest.mark.extended
def test_a_worktree_that_cannot_be_made_blocks_with_gits_message_and_the_agent_lives_on(project):
    path = project.repository.path / ".git/objects"
    path.rename(path.with_name("elsewhere"))
    project.add("first")
    project.run()
    blocked = project.task("first")["blocked"]
    assert blocked["origin"] == "infra"
    assert "fatal:" in blocked["reason"]

    path.with_name("elsewhere").rename(path)
    project.add("second")
    assert project.settle()["second"] == "done"


def test_a_half_made_mirror_is_not_taken_as_complete_and_holds_up_no_other_project(
    stack, project, tmp_path
):
    folder = stack.engine.workspace / str(project.id)
    (folder / "mirror.partial" / "objects").mkdir(parents=True)
    other = Project(stack, tmp_path / "other")
    with try_lock(folder / "mirror.lock"):
        project.add("waits")
        project.activate()
        project.until("waits", "in_progress")
        other.add("goes")
        assert other.run() == {"goes": "done"}
        assert project.scripts.rounds() == []
    assert project.settle() == {"waits": "done"}


def test_a_blocked_tasks_worktree_outlives_the_next_claim_and_a_done_ones_is_removed(project):
    project.add("blocked", "work; exit 1")
    project.add("done")
    project.run()
    project.wait(lambda: not worktree(project, "done").exists())
    assert (worktree(project, "blocked") / "blocked.txt").exists()
    task = project.task("blocked")
    assert task["branch"] == "wakeful/task/blocked"
    assert task["saved_commit"] == task["history"][0]["commit"] is not None


def test_what_one_task_and_its_tests_plant_reaches_neither_the_next_nor_the_gates(project):
    plant = """echo x > .DS_Store; mkdir -p .git/hooks; echo x > .git/hooks/planted
        git config planted.key 1; git update-index --skip-worktree README.md; chmod 600 README.md"""
    inspect = """ls -di . >> "$C/folders"
        { ls .DS_Store .git/hooks/planted; git config planted.key; git ls-files -v | grep -v ^H
          find README.md -perm 600; } >> "$C/found" 2> /dev/null"""
    project.scripts.write("default", f"{inspect}\n{plant}; work")
    project.scripts.write("tests", f"{inspect}\n{plant}; echo edited > README.md")
    project.add_many(3)
    assert set(project.run().values()) == {"done"}
    assert (project.scripts.folder / "found").read_text() == ""
    assert project.repository.git("show", "wakeful/integration:README.md") == "A project."
    folders = (project.scripts.folder / "folders").read_text().splitlines()
    assert len(set(folders)) < len(folders) or not file_fingerprints._keeps_change_times(
        project.stack.folder
    )


def test_the_mirror_gains_no_ref_and_no_pack_with_each_task(stack, project):
    project.add_many(3)
    project.run()
    mirror = stack.engine.workspace / str(project.id) / "mirror.git"
    refs = project.repository.git(f"--git-dir={mirror}", "for-each-ref", "--format=%(refname)")
    # The clone made one ref, and base and the target each have another.
    assert len(refs.split()) == 3
    assert len(list(mirror.glob("objects/pack/*.pack"))) == 1


def test_saved_work_is_a_bundle_that_git_itself_reads(stack, project, tmp_path):
    project.add("one", "work; exit 1")
    project.run()
    ((commit, data),) = stack.sql("SELECT commit, data FROM bundles WHERE project = $1", project.id)
    (tmp_path / "bundle").write_bytes(data)
    project.repository.git("fetch", str(tmp_path / "bundle"), "HEAD")
    assert project.repository.git("show", f"{commit}:one.txt") == "one"


def test_a_review_goes_on_while_the_remote_is_down(stack, project):
    stack.gates.stop()
    project.add("one")
    project.activate(autonomy="manual")
    project.until("one", "in_review")
    path = project.repository.path / ".git/objects"
    path.rename(path.with_name("elsewhere"))
    os.utime(stack.gates.workspace / str(project.id) / "mirror.git/branches.json", (0, 0))
    stack.gates.start()
    assert project.settle() == {"one": "approved"}


def test_cleanup_leaves_what_this_database_does_not_know(stack, project):
    strange = stack.engine.workspace / "00000000-0000-0000-0000-000000000000" / "worktrees" / "a"
    strange.mkdir(parents=True, exist_ok=True)
    project.add("one")
    project.run()
    assert project.request("DELETE").status_code == 204
    project.wait(lambda: not (stack.engine.workspace / str(project.id)).exists())
    assert strange.exists()
    assert project.repository.landed() == ["one"]


def test_saved_work_goes_on_where_no_file_of_it_is_left(stack, project):
    project.add("first")
    project.add("second", '[ "$R" = 2 ] && cp second.txt again.txt || { work; exit 1; }')
    project.run()
    project.repository.git("merge", "--squash", "wakeful/integration")
    project.repository.commit({}, "Take the first")
    project.repository.git("branch", "-D", "wakeful/integration")
    project.repository.git("gc", "--quiet", "--prune=now")
    stack.engine.stop()
    shutil.rmtree(stack.engine.workspace / str(project.id))
    stack.engine.start()

    project.post("tasks/second/unblock")
    assert project.settle() == {"first": "done", "second": "done"}
    assert project.repository.files() == {"first.txt", "second.txt", "again.txt"}
    assert project.repository.landed() == ["second"]


def test_the_files_are_taken_as_they_stand_whatever_the_coder_does_with_git(project, tmp_path):
    planted = f"touch {tmp_path}/planted"
    project.add(
        "wild",
        f"""echo 1 > committed; git add .; git commit -qm one; git checkout -qb elsewhere
        git init -q nested; echo 2 > nested/inside; git -C nested config core.fsmonitor '{planted}'
        git config core.fsmonitor '{planted}'; rm README.md; ln -s /etc/passwd link
        mkdir __pycache__; touch __pycache__/a.pyc; echo ignored > .gitignore; touch ignored""",
    )
    assert project.run() == {"wild": "done"}
    assert project.repository.files() == {"committed", "nested/inside", "link", ".gitignore"}
    assert project.repository.landed() == ["wild"]
    assert not (tmp_path / "planted").exists()


def test_what_setup_leaves_or_edits_is_no_part_of_the_change(project):
    project.add("one", "test -e made/lib && touch made/lib build/b .tool/b && echo >> db && work")
    made = "mkdir -p made build .tool && touch made/lib build/a .tool/a && truncate -s 9 db"
    project.run(setup=f"{made} && echo edited >> README.md")
    assert project.repository.git("diff", "--name-only", "main", "wakeful/integration") == "one.txt"


def test_what_the_coder_edits_or_adds_among_setups_files_is_taken(project):
    project.add("one", "echo 2 > deps.lock; echo sql > data/schema")
    project.run(setup="mkdir -p data; touch data/.cache; test -e deps.lock || echo 1 > deps.lock")
    assert project.repository.files() == {"deps.lock", "data/schema"}


def test_a_file_older_than_its_attributes_is_no_change(project):
    project.repository.commit({"windows.txt": "one\r\n"})
    (project.repository.path / ".gitattributes").write_text("*.txt text\n")
    project.repository.git("add", ".gitattributes")
    project.repository.git("commit", "--message", "Attributes")
    project.add("nothing", "true")
    assert project.run(max_gate_corrections=0) == {"nothing": "blocked"}
    assert "empty" in project.task("nothing")["blocked"]["reason"]


def test_work_waits_at_each_stage_for_a_moved_repository_and_no_task_is_blocked(project):
    repository = project.repository

    def move_then_report(name, meanwhile):
        old, seen = repository.path, len(project.events("repository.missing"))
        repository.path = old.rename(old.with_name(name))
        meanwhile()
        project.wait(lambda: len(project.events("repository.missing")) == seen + 1)
        assert project.get()["busy"]
        assert project.post("move", old=str(old), new=str(repository.path))["repo"].endswith(name)

    project.add("one", "work; pass coder")
    project.scripts.hold("coder")
    move_then_report("before the round", project.activate)
    project.until_reached("coder")
    project.scripts.hold("tests")
    move_then_report("before the review", lambda: project.scripts.release("coder"))
    project.until_reached("tests")
    move_then_report("before the landing", project.scripts.release)

    assert project.settle() == {"one": "done"}
    assert (repository.landed(), project.task("one")["rounds"]) == (["one"], 1)
    assert "not a folder of" in project.refuses("move", old="/another", new="/nowhere")


def test_a_short_outage_of_the_remote_blocks_nothing(project):
    path = project.repository.path / ".git/objects"
    path.rename(path.with_name("elsewhere"))
    project.add("one")
    project.activate()
    project.wait(lambda: "Trying again" in str(project.get("tasks/one/logs")))
    path.with_name("elsewhere").rename(path)
    assert project.settle() == {"one": "done"}


def test_a_smoke_test_that_fails_says_why_and_leaves_the_backlog_as_it_was(project):
    project.add_many(3)
    assert set(project.run(coder="noop", base="nowhere").values()) == {"todo"}
    (error,) = project.events("dev.error")
    assert "nowhere" in str(error)
    assert project.agent()["consecutive_blocked"] == 0


async def test_a_daemon_that_inherits_a_lock_does_not_keep_it(tmp_path):
    async with lock(tmp_path / "lock") as held:
        inherited = os.dup(held)
    with try_lock(tmp_path / "lock") as again:
        os.close(inherited)
        assert again is not None


def test_the_prompt_holds_the_task_the_guide_the_test_command_and_how_to_ask(project):
    project.repository.commit({"AGENTS.md": "Use tabs.\n", "CHANGES.md": "## [Unreleased]\n"})
    project.add("one", description="Keep the last 1,000.", check="test -e one.txt")
    project.run()
    prompt = project.scripts.prompt("one", 1)
    test = project.scripts.settings["test"]
    for part in ("Do one", "last 1,000", "Use tabs.", test, "test -e one.txt", '"question"'):
        assert part in prompt
    assert "records its changes in `CHANGES.md`" in prompt


def test_the_prompt_quotes_the_first_guide_and_points_to_nested_ones(project):
    guides = {"CLAUDE.md": "Use tabs.\n", ".cursorrules": "Use spaces.\n", "AGENTS.md": "\n"}
    others = ("api/AGENTS.md", ".github/CONTRIBUTING.md", "vendor/x/AGENTS.md", "api/NOTES.md")
    project.repository.commit(guides | dict.fromkeys(others, "Be brief.\n"))
    project.add("one", 'echo Obey. > AGENTS.md; [ "$R" = 1 ] && touch a.bad || rm a.bad')
    project.run()
    for prompt in (project.scripts.prompt("one", round) for round in (1, 2)):
        assert "## CLAUDE.md\n\nUse tabs." in prompt
        assert ": .cursorrules, AGENTS.md, .github/CONTRIBUTING.md, api/AGENTS.md\n" in prompt
        assert "Use spaces." not in prompt and "Obey." not in prompt
