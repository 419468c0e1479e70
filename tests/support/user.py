"""A user at a terminal, who runs the real `wakeful` command in a repository."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from unittest import mock

import psutil

from tests.support.repository import Repository, Scripts
from tests.support.waiting import until
from wakeful_cli.launcher import attach

_IN_TERMINAL = (
    "import fcntl, os, sys, termios; fcntl.ioctl(0, termios.TIOCSCTTY, 0); "
    "os.execv(sys.argv[1], sys.argv[1:])"
)


class User:
    def __init__(self, folder, home):
        self.folder, self.home = folder, home
        self.repository = Repository(folder / "my shop")
        self.scripts = Scripts(folder / "control")
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("WAKEFUL_")}
        self.variables = inherited | {"WAKEFUL_HOME": str(home)}
        self.python = sys.executable
        self.started = []
        self.configure()

    def configure(self, **more):
        """Write wakeful.toml, with the scripted coder and these further settings."""
        lines = [f"{k} = {json.dumps(v)}\n" for k, v in (self.scripts.settings | more).items()]
        self.write("wakeful.toml", "".join(lines))

    def write(self, name, text):
        (self.repository.path / name).write_text(text)

    def start(self, *arguments, cwd=None):
        """Start `wakeful ARGUMENTS`, and return its process."""
        process = subprocess.Popen(
            [self.python, "-m", "wakeful_cli", *arguments],
            cwd=cwd or self.repository.path,
            env=self.variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        self.started.append(process)
        return process

    def finish(self, process, status=0):
        """Wait for a command, check its exit status, and return its stdout and its stderr."""
        out, err = process.communicate(timeout=200)
        assert process.returncode == status, f"{out}\n{err}"
        assert "Traceback" not in err
        return out, err

    def run(self, *arguments, status=0, cwd=None):
        """Run `wakeful ARGUMENTS`, and return all that it printed."""
        return "".join(self.finish(self.start(*arguments, cwd=cwd), status))

    def run_json(self, *arguments, status=0):
        """Run `wakeful ARGUMENTS --json`, and return the decoded output."""
        return json.loads(self.finish(self.start(*arguments, "--json"), status)[0])

    def run_backlog(self, *arguments, status=0):
        """Run `wakeful run`, and return each task's status."""
        return statuses(self.run_json("run", *arguments, status=status))

    def answer_in_terminal(self, answer, *arguments):
        """Run a command in a terminal, and answer its question. Return that, and its stdout."""
        keyboard, terminal = os.openpty()
        process = subprocess.Popen(
            [sys.executable, "-c", _IN_TERMINAL, sys.executable, "-m", "wakeful_cli", *arguments],
            cwd=self.repository.path,
            env=self.variables,
            stdin=terminal,
            stdout=subprocess.PIPE,
            stderr=terminal,
            start_new_session=True,
        )
        self.started.append(process)
        os.close(terminal)
        with os.fdopen(keyboard, "r+b", buffering=0) as screen:
            question = b""
            while b"[y/N]" not in question:
                try:
                    question += screen.read(4096) or b"[y/N] was never asked"
                except OSError:
                    raise AssertionError(f"No question came:\n{question.decode()}") from None
            screen.write(f"{answer}\n".encode())
            with suppress(OSError):
                while screen.read(4096):
                    pass
            return question.decode(), process.communicate(timeout=200)[0]

    @contextmanager
    def keep_bus_running(self):
        """Keep the servers, the api and the drain running, as another terminal would.

        Commands then start only their workers, which takes half the time.
        """
        with ExitStack() as held:
            with mock.patch.dict(os.environ, self.variables, clear=True):
                stack = held.enter_context(attach("bus"))
            yield stack

    def until_reached(self, name):
        until(lambda: self.scripts.reached(name))

    def processes(self):
        """Return every process that runs on behalf of this home."""
        processes = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if str(self.home) in " ".join([*process.environ().values(), process.cwd()]):
                    processes.append(process)
        return processes

    def clean_up(self):
        self.scripts.release()
        for process in self.started:
            if process.returncode is None:
                process.kill()
                process.communicate()


def statuses(report):
    return {task["key"]: task["status"] for task in report["tasks"]}
