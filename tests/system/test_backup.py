"""`wakeful backup` and `wakeful restore` carry a home's projects and saved work."""

import stat
import subprocess
import sys

import asyncpg
import pytest

from tests.support.user import User
from wakeful.foundation.errors import WakefulError
from wakeful_cli.launcher import database_dump


@pytest.fixture
def user(tmp_path):
    user = User(tmp_path / "user", tmp_path / "home")
    yield user
    user.clean_up()


def test_a_project_goes_on_in_another_home_with_its_saved_work(stack, project, user, tmp_path):
    project.add("first")
    half = "[ -e half.txt ] || { echo saved > half.txt; exit 1; }; work"
    project.add("second", half, after=["first"])
    assert project.run() == {"first": "done", "second": "blocked"}
    file = tmp_path / "wakeful.dump"

    user.variables["WAKEFUL_DATABASE_URL"] = stack.postgres.url
    assert user.run_json("backup", str(file))["bytes"] == file.stat().st_size
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert "in use by wakeful-api" in user.run("restore", str(file), "--replace", status=1)

    del user.variables["WAKEFUL_DATABASE_URL"]
    assert project.name in user.run_json("restore", str(file))["projects"]
    assert "restore with --replace" in user.run("restore", str(file), status=1)
    wakeful = [sys.executable, "-m", "wakeful_cli"]
    piped = subprocess.check_output([*wakeful, "backup", "-"], env=user.variables)
    subprocess.run(
        [*wakeful, "restore", "--replace", "-"], input=piped, env=user.variables, check=True
    )
    assert user.processes() == []

    ended = user.run_backlog("--project", project.name, "--retry-blocked")
    assert ended == {"first": "done", "second": "done"}
    assert project.repository.landed() == ["first", "second"]
    assert project.repository.git("show", "wakeful/integration:half.txt") == "saved"
    assert [round[:2] for round in project.scripts.rounds()][1:] == [
        ("second", "1"),
        ("second", "2"),
    ]


def test_a_backup_takes_the_place_of_everything_or_of_nothing(stack, project, tmp_path):
    whole, cut = tmp_path / "whole", tmp_path / "cut"
    with whole.open("wb") as file:
        database_dump.dump(stack.postgres.url, file)
    cut.write_bytes(whole.read_bytes()[:-40])
    stack.sql("CREATE DATABASE restored")
    url = stack.postgres.url.removesuffix("postgres") + "restored"
    db = stack.wait_on(asyncpg.connect(url))
    stack.wait_on(
        db.execute("CREATE TABLE of_a_later_version (id int GENERATED ALWAYS AS IDENTITY)")
    )

    def tables():
        query = "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"
        return {name for (name,) in stack.wait_on(db.fetch(query))}

    with pytest.raises(WakefulError, match="Nothing was restored"):
        database_dump.load(url, cut)
    assert tables() == {"of_a_later_version"}
    database_dump.load(url, whole)
    assert "projects" in tables() and "of_a_later_version" not in tables()
    stack.wait_on(db.close())


def test_a_file_that_is_no_backup_is_neither_restored_nor_overwritten(user):
    assert "not a complete Wakeful backup" in user.run("restore", "README.md", status=2)
    assert "not an earlier backup" in user.run("backup", "README.md", status=1)
    assert "has no database" in user.run("backup", "new.dump", status=1)
    assert user.repository.git("status", "--short") == "?? wakeful.toml"
