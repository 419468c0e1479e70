import subprocess

import pytest

from tests.coders.real_programs import blank_variables, use_only
from tests.coders.workbench import CoderHarness
from wakeful.git.checkout import check_out
from wakeful.git.mirror import Mirror


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty home, and none of this machine's keys or coders."""
    use_only(monkeypatch, blank_variables(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
async def harness(tmp_path, home):
    origin = tmp_path / "origin"
    origin.mkdir()
    (origin / "greeting.txt").write_text("hello\n")
    identity = "-c user.name=A -c user.email=a@example.com"
    script = f"git init -q && git add . && git {identity} commit -qm Begin && git rev-parse HEAD"
    commit = subprocess.check_output(script, shell=True, cwd=origin, text=True).strip()
    mirror = Mirror(tmp_path / "project/mirror.git", str(origin))
    await mirror.ensure()
    await check_out(mirror, commit, tmp_path / "project/task/tree")
    return CoderHarness(mirror, tmp_path / "project/task", home)
