"""The scripts pass their arguments on, and `up` and `down` run each home's stack separately."""

import json
import shutil
import subprocess
from pathlib import Path

import httpx
import psutil
import pytest

from tests.support.user import User
from tests.support.waiting import until

SCRIPTS = Path(__file__).parents[2] / "scripts"


@pytest.mark.parametrize(
    ("line", "called"),
    [
        (["run"], "wakeful demo"),
        (["run", "task", "add", "Two words"], "wakeful task add Two words"),
        (["test", "-k", "draft"], "pytest -k draft"),
    ],
)
def test_a_script_installs_and_then_passes_its_arguments_on(tmp_path, line, called):
    for program in ("scripts/setup", ".venv/bin/wakeful", ".venv/bin/pytest"):
        (tmp_path / program).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / program).write_text('#!/bin/sh\necho "${0##*/}" "$@"\n')
        (tmp_path / program).chmod(0o755)
    script = shutil.copy(SCRIPTS / line[0], tmp_path / "scripts")

    output = subprocess.check_output([script, *line[1:]], cwd="/", text=True)

    assert output.splitlines() == ["setup", called]


@pytest.mark.stack
@pytest.mark.extended
def test_two_homes_run_side_by_side_until_each_is_taken_down(tmp_path):
    users = [User(tmp_path / name, tmp_path / name / "home") for name in ("one", "two")]
    try:
        starting = [(user, user.start("up", "--detach", "--json")) for user in users]
        first, second = (json.loads(user.finish(process)[0]) for user, process in starting)
        for field in ("api_url", "token", "nats_url", "database_url"):
            assert first[field] != second[field]
        assert set(first["pids"]) == {"api", "drain", "engine", "gates", "postgres", "nats"}
        assert all(map(psutil.pid_exists, first["pids"].values()))

        users[0].run("down")

        until(lambda: not users[0].processes())
        headers = {"Authorization": f"Bearer {second['token']}"}
        listed = httpx.get(f"{second['api_url']}/v1/projects", headers=headers, trust_env=False)
        assert listed.json() == []
    finally:
        for user, stopping in [(user, user.start("down")) for user in users]:
            user.finish(stopping)
