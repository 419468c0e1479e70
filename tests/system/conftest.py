"""The fixtures that the tests of the whole stack share."""

import json
import shlex

import pytest
from click.testing import CliRunner

from tests.support.stack import TOKEN
from wakeful_cli.main import wakeful


@pytest.fixture
def cli(stack, project, monkeypatch, tmp_path):
    """A function that runs a command line in this process, which is faster than a new Python."""
    monkeypatch.chdir(project.repository.path)
    monkeypatch.setenv("WAKEFUL_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("WAKEFUL_API_URL", stack.api.url)
    monkeypatch.setenv("WAKEFUL_TOKEN", TOKEN)

    def run(line, status=0):
        done = CliRunner().invoke(wakeful, shlex.split(line), catch_exceptions=False)
        assert done.exit_code == status, done.output
        return json.loads(done.stdout) if "--json" in line else done.output

    return run
