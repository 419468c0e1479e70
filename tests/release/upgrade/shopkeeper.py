"""A user of any installed version, whose repository has real tests that run in the sandbox."""

import json
import shlex
import signal
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil

from tests.support.user import User, statuses
from tests.support.waiting import until
from wakeful_cli.launcher.home import Home

_FILES = {
    "cart.py": "def total(prices):\n    return sum(prices)\n",
    "test_cart.py": """\
import unittest

from cart import total


class Test(unittest.TestCase):
    def test_adds_up(self):
        self.assertEqual(total([2, 3]), 5)
""",
}
COUNT_ROUNDS = 'echo "$R" >> "$K.txt"; pass "$K"'
"""A coder's script that adds its round's number to KEY.txt, and waits while KEY is held."""


class Shopkeeper(User):
    def __init__(self, folder, home, python):
        super().__init__(folder, home)
        self.python = python
        # A new installation has no bytecode, and every command would compile it again.
        self.variables.pop("PYTHONDONTWRITEBYTECODE", None)
        self.variables |= {"WAKEFUL_LEASE_SECONDS": "8", "WAKEFUL_FORGE_POLL_SECONDS": "2"}
        self.repository.commit(_FILES | {"wakeful.toml": None}, "Add the cart")
        interpreter = shlex.quote(str(Path(sys.executable).resolve()))
        self.scripts.write(
            "tests", f"[ -e sort.txt ] && pass review\n{interpreter} -B -m unittest || exit 1"
        )
        mounts = [str(self.scripts.folder), f"{Path(sys.base_prefix).resolve()}:ro"]
        self.configure(sandbox="auto", mount=mounts)
        (self.repository.path / ".git/info/exclude").write_text("wakeful.toml\nTODO.md\n")

    def move_to(self, home):
        self.home, self.variables["WAKEFUL_HOME"] = home, str(home)

    def statuses(self):
        return statuses(self.run_json("status"))

    def interrupt(self, key, *arguments):
        """Start a run, and press Ctrl-C once the coder of this task is at work."""
        self.scripts.write(key, COUNT_ROUNDS)
        self.scripts.hold(key)
        run = self.start("run", *arguments, "--json")
        self.until_reached(key)
        run.send_signal(signal.SIGINT)
        assert statuses(json.loads(self.finish(run, 130)[0]))[key] == "todo"
        self.scripts.release(key)

    def lose_power(self):
        """Kill every process of this home at once, so that none can save anything."""
        # NATS names the home in neither its variables nor its folder, so `processes` misses it.
        pid = Home(self.home).nats.child.pid
        assert pid, "NATS is not running."
        nats = psutil.Process(pid)
        for send in (psutil.Process.suspend, psutil.Process.kill):
            for process in [nats, *self.processes()]:
                with suppress(psutil.NoSuchProcess):
                    send(process)
        until(lambda: not self.processes(), explain=lambda: str(self.processes()))

    @contextmanager
    def api(self):
        """Yield a client of the home's api. That starts no coder, and runs during the block."""
        dashboard = self.start("open", "--no-browser", "--json", cwd=self.folder)
        try:
            url = httpx.URL(first_document(dashboard)["url"])
            with client(url.join("/"), (self.home / "token").read_text().strip()) as http:
                yield http
        finally:
            dashboard.terminate()
            dashboard.communicate(timeout=200)


def first_document(process):
    """Return the first JSON document that a command prints, without waiting for it to end."""
    text = ""
    while line := process.stdout.readline():
        text += line
        with suppress(ValueError):
            return json.loads(text)
    raise AssertionError(f"It printed no JSON: {text}{process.stderr.read()}")


def client(url, token):
    headers = {"Authorization": f"Bearer {token}"}
    return httpx.Client(base_url=url, headers=headers, timeout=60, trust_env=False)
