"""The commands that docs/bus.md gives for the `nats` CLI, run as they are written there."""

import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.compose import ROOT
from tests.support.user import User
from tests.support.waiting import until

pytestmark = [
    pytest.mark.stack,
    pytest.mark.extended,
    pytest.mark.skipif(not all(map(shutil.which, ("nats", "jq"))), reason="install nats and jq"),
]


def test_the_bus_pages_commands_show_the_streams_the_consumer_and_new_messages(tmp_path):
    [script] = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/bus.md").read_text(), re.DOTALL)
    user, output = User(tmp_path, tmp_path / "home"), tmp_path / "output"
    user.variables["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    user.write("TODO.md", "- [ ] Greet\n")
    with output.open("wb") as stream:
        shell = subprocess.Popen(
            ["sh", "-ec", script],
            env=user.variables,
            stdin=subprocess.DEVNULL,
            stdout=stream,
            stderr=stream,
            start_new_session=True,
        )

    def has_printed(text):
        assert shell.poll() is None, output.read_text()
        return text in output.read_text()

    try:
        # The last command subscribes, and the shell reaches it only if the others succeed.
        until(lambda: has_printed("Subscribing on wakeful.>"), explain=output.read_text)
        for name in ("wakeful-agents", "wakeful-gates", "wakeful-events", "engine"):
            assert has_printed(name), output.read_text()
        assert user.run_backlog("TODO.md") == {"greet": "done"}
        until(lambda: has_printed("task.submitted"), explain=output.read_text)
    finally:
        if shell.poll() is None:
            os.killpg(shell.pid, signal.SIGTERM)
        shell.wait()
        user.run("down")
