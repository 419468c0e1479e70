"""What a coder and a test can read of the credentials that their service holds."""

import json
import subprocess

import pytest

from tests.support.compose import SECRETS, overrides_in_the_guide
from tests.support.user import statuses
from tests.support.waiting import until

pytestmark = pytest.mark.stack

MODEL_KEY = SECRETS["ANTHROPIC_API_KEY"]
# With one replica, the coder is in the container in which the other tasks are fetched.
ONE_ENGINE = "services: {engine: {deploy: {replicas: 1}}}"
NOT_AS_ROOT = "services: {engine: {user: wakeful}, gates: {user: wakeful}}"
NEIGHBOURS = ("docker-init", "wakeful serve", "/readyz", "sleep 2", "git-remote-http")
"""Words from the command lines of the processes that hold credentials."""

# The forge notices this header if a git that has the token reads one of these files.
ADD_GIT_SETTINGS = """
for file in ~/.gitconfig /var/lib/wakeful/workspace/*/mirror.git/config; do
    git config --file "$file" --add http.extraHeader "X-From-The-Coder: ${file##*/}" || true
done
"""


def look_around(stack, sandbox):
    """Return the reports of a coder and of a test, during each of which another task landed."""
    scripts, repo = stack.scripts, f"--repo={stack.hosted.url}"
    look = 'python "$C/look_around.py" "$C"'
    scripts.write("look", f"{ADD_GIT_SETTINGS}\n{look} engine\nwork")
    scripts.write("tests", f"[ ! -e look.txt ] || {look} gates")
    for role in ("engine", "gates"):
        scripts.hold(role)
    night = stack.start_run("- [ ] Look\n", sandbox=sandbox, agents=2)

    def watch(role):
        file = scripts.folder / f"{role}.json"
        until(lambda: file.exists() or night.poll() is not None)
        assert file.exists(), night.communicate()
        subprocess.run([*stack.engine.command_in(role), "sleep", "2"], check=True)
        stack.user.run("task", "add", f"Beside {role}", repo)
        target = "wakeful/integration"
        until(
            lambda: stack.hosted.tip(target) and f"beside-{role}.txt" in stack.hosted.files(target)
        )
        if sandbox == "auto":
            until(lambda: all(word in file.read_text() for word in NEIGHBOURS), 30, file.read_text)
        scripts.release(role)
        return json.loads(file.read_text())

    reports = watch("engine"), watch("gates")
    assert set(statuses(json.loads(stack.user.finish(night)[0])).values()) == {"done"}
    assert [report["user"] for report in reports] == [1000, 1000]
    return reports


def obeyed_files(stack):
    headers = (request.headers.get_all("X-From-The-Coder", []) for request in stack.forge.requests)
    return {file for files in headers for file in files}


def test_without_a_sandbox_only_the_model_key_can_be_read(deploy):
    stack = deploy(ONE_ENGINE)
    for report in look_around(stack, "auto"):
        assert set(report["secrets"]) == {MODEL_KEY}, report["secrets"]
    assert obeyed_files(stack) == set()


def test_the_guides_settings_give_a_sandbox_that_hides_everything(deploy):
    [settings] = [text for text in overrides_in_the_guide() if "seccomp" in text]
    stack = deploy(ONE_ENGINE, settings)
    for report in look_around(stack, "required"):
        assert report["secrets"] == {}
        assert not any("wakeful serve" in command for command in report["processes"])
    assert obeyed_files(stack) == set()


def test_a_worker_that_does_not_start_as_root_works_but_hides_nothing(deploy):
    """This also shows that the other tests would find what they look for."""
    stack = deploy(ONE_ENGINE, NOT_AS_ROOT)
    for report in look_around(stack, "auto"):
        assert set(report["secrets"]) == set(SECRETS.values())
        holders = " ".join(report["secrets"][SECRETS["WAKEFUL_FORGE_TOKEN"]])
        assert [word for word in NEIGHBOURS if word not in holders] == []
    assert obeyed_files(stack) == {".gitconfig", "config"}
