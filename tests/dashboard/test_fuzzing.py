"""No request that Schemathesis derives from the OpenAPI document causes a server error."""

import subprocess
import sys

import pytest

from tests.support.project import Project
from tests.support.stack import TOKEN, Stack

# The `schemathesis` command, with fewer garbage collections.
_SCHEMATHESIS = """
import gc
gc.set_threshold(100_000)
from schemathesis.cli import schemathesis
schemathesis()
"""


@pytest.fixture
def stack(tmp_path):
    """An api with its own database, so no worker can act on made-up commands or addresses."""
    with Stack(tmp_path, killable=False, fork=True, fsync=False) as stack:
        stack.start(["api"])
        yield stack


@pytest.mark.extended
@pytest.mark.timeout(480)
def test_schemathesis_finds_no_server_error(stack, tmp_path):
    project = Project(stack, tmp_path)
    project.post("stories", key="one", title="One")
    project.add("one")
    project.activate()
    # With real names, requests get past the 404. Removing the project would end that.
    (tmp_path / "schemathesis.toml").write_text(
        f"""
        [parameters]
        "path.project" = "{project.name}"
        "path.key" = "one"
        "path.story" = "one"
        "path.agent" = "dev-main"
        "path.module" = "main"

        [[operations]]
        include-operation-id = "remove_project"
        parameters = {{ "path.project" = "another" }}
        """
    )
    options = "--checks not_a_server_error --phases coverage,fuzzing --max-examples 10 --seed 1"
    done = subprocess.run(
        [
            *(sys.executable, "-c", _SCHEMATHESIS, "run", *options.split()),
            *("--header", f"Authorization: Bearer {TOKEN}", f"{stack.api.url}/openapi.json"),
        ],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr + stack.logs()
    assert len(project.get("tasks")) > 1

    described = stack.http.get(f"{stack.api.url}/openapi.json").json()
    refusal = project.request("GET", "tasks/none")
    assert described["components"]["schemas"]["Problem"]["properties"].keys() == {*refusal.json()}
    for operation in (one for path in described["paths"].values() for one in path.values()):
        assert [code for code in operation["responses"] if code >= "400"] == ["default"]
        assert refusal.headers["Content-Type"] in operation["responses"]["default"]["content"]
