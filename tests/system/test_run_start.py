"""What comes before a run: checks that change nothing, and finding a moved repository's project."""

import shutil

import pytest

from tests.support.repository import Repository

TARGET = "wakeful/integration"


def stored_state(stack, project):
    tables = ("projects WHERE id", "targets WHERE project", "tasks WHERE project")
    rows = [stack.sql(f"SELECT * FROM {table} = $1", project.id) for table in tables]
    return rows, project.events(), project.repository.git("for-each-ref")


def test_doctor_and_a_refused_run_change_no_branch_and_no_setting(stack, project, cli):
    repository = project.repository
    project.add("one")
    project.run()
    repository.git("switch", "--quiet", "--create", "red", "main")
    repository.commit({"old.bad": ""})
    repository.git("switch", "--quiet", "--create", "trial", TARGET)
    repository.commit({"trial.txt": ""})
    (repository.path / "wakeful.toml").write_text('test = "test -e trial.txt"\nagents = 3\n')
    before = stored_state(stack, project)

    assert "test -e trial.txt" in cli("doctor --base trial")
    assert "test -e trial.txt" in cli("run --base red", status=2)

    assert stored_state(stack, project) == before
    assert repository.landed() == ["one"]
    cli("run --base trial")
    assert repository.tip() == repository.tip("trial")
    origins = project.get()["origins"]
    assert (origins["base"], origins["agents"]) == ("activation", "file")


@pytest.mark.parametrize("name", ["wakeful", f"{TARGET}/mine"])
def test_a_branch_in_the_targets_way_is_named_before_a_coder_starts(project, cli, name):
    project.add("one")
    project.repository.git("branch", name)
    assert f"git branch -m {name} " in cli("run", status=2)
    assert project.scripts.rounds() == []


def test_a_moved_repository_keeps_its_project_and_a_copy_or_clone_does_not(
    project, cli, tmp_path, monkeypatch
):
    repository = project.repository
    (repository.path / "TODO.md").write_text("- [ ] One\n")
    cli("run TODO.md")
    old = repository.path
    shutil.copytree(old, tmp_path / "copy")
    repository.git("clone", "--quiet", ".", str(tmp_path / "clone"))
    assert "has not worked on" in cli(f"status --repo {tmp_path}/copy", status=1)
    copy = cli(f"project add {tmp_path}/copy --json")["name"]
    assert copy != project.name

    repository.path = old.rename(tmp_path / "moved")
    Repository(old)
    monkeypatch.chdir(repository.path)

    assert "has not worked on" in cli(f"status --repo {tmp_path}/clone", status=1)
    assert cli("run TODO.md --json")["project"] == project.name
    assert (repository.landed(), len(project.scripts.rounds())) == (["one"], 1)
    assert "has not worked on" in cli(f"status --repo '{old}'", status=1)


def test_a_task_whose_commit_is_on_the_target_is_not_done_again_without_a_warning(project, cli):
    repository = project.repository
    repository.commit({"a": ""}, "Do merged\n\nWakeful-Task: merged")
    repository.commit({"b": ""}, "Other work of long ago\n\nWakeful-Task: reused")
    repository.git("switch", "--quiet", "--create", TARGET)
    repository.commit({"c": ""}, "feat: in other words\n\nWakeful-Task: unmerged")
    repository.git("switch", "--quiet", "main")
    for key in ("merged", "reused", "unmerged"):
        project.add(key)
    project.post("pause")

    checked = project.ask_gates("check")
    (warning,) = project.ask_gates("prepare", check=checked["id"])["warnings"]

    assert " merged (" in warning
    assert " unmerged (" in warning
    assert "reused" not in warning
    assert warning in project.get("report")["warnings"]
