"""The image, run with compose.yaml's commands, variables and health checks."""

import json
import subprocess

import pytest

from tests.containers.engines import run
from tests.support.user import statuses

pytestmark = pytest.mark.stack

PYPROJECT = """
[project]
name = "shop"
version = "1"
requires-python = ">=3.11"
"""
TEST = """
import sys
import unittest


class Setup(unittest.TestCase):
    def test_the_virtualenv_is_in_use(self):
        self.assertTrue(sys.prefix.endswith(".venv"))
"""


def test_the_containers_land_a_task_back_it_up_and_stop_cleanly(deploy):
    stack = deploy()
    files = {"pyproject.toml": PYPROJECT, "test_setup.py": TEST}
    stack.hosted.commit("main", files | {".gitignore": ".venv\nuv.lock\n__pycache__\n"})
    stack.scripts.write("greet", "python -m unittest && id -u > coder.txt")
    settings = {"sandbox": "auto", "setup": "uv sync", "test": "python -m unittest"}
    night = stack.start_run("- [ ] Greet\n", **settings)

    assert statuses(json.loads(stack.user.finish(night)[0])) == {"greet": "done"}
    stack.hosted.fetch()
    assert stack.hosted.git("show", "origin/wakeful/integration:coder.txt") == "1000"

    in_api = stack.engine.command_in("api")
    backup = subprocess.run([*in_api, "wakeful", "backup", "-"], capture_output=True)
    assert backup.stdout.startswith(b"PGDMP"), backup.stderr
    assert run(*in_api, "id", "--user", "--name") == "wakeful"

    stopped = {name: stack.engine.stop(name) for name in ("engine", "gates", "api", "drain")}
    assert stopped == {"engine": [0, 0], "gates": [0], "api": [0], "drain": [0]}
