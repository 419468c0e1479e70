"""A person at a terminal: the real `wakeful` command, in a repository, with a home of its own."""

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


class User:
    def __init__(self, folder, home):
        self.folder, self.home = folder, home
        self.repository = Repository(folder / "my shop")
        self.scripts = Scripts(folder / "control")
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("WAKEFUL_")}
        self.variables = inherited | {"WAKEFUL_HOME": str(home)}
        self.started = []
        self.configure()

    def configure(self, **more):
        lines = [f"{k} = {json.dumps(v)}\n" for k, v in (self.scripts.settings | more).items()]
        self.write("wakeful.toml", "".join(lines))

    def write(self, name, text):
        (self.repository.path / name).write_text(text)

    def start(self, *arguments, cwd=None):
        process = subprocess.Popen(
            [sys.executable, "-m", "wakeful_cli", *arguments],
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
        """What it printed, on standard output and on standard error."""
        out, err = process.communicate(timeout=200)
        assert process.returncode == status, f"{out}\n{err}"
        assert "Traceback" not in err
        return out, err

    def run(self, *arguments, status=0, cwd=None):
        return "".join(self.finish(self.start(*arguments, cwd=cwd), status))

    def run_json(self, *arguments, status=0):
        return json.loads(self.finish(self.start(*arguments, "--json"), status)[0])

    def run_backlog(self, *arguments, status=0):
        """Each task's status after `wakeful run`."""
        return statuses(self.run_json("run", *arguments, status=status))

    @contextmanager
    def keep_bus_running(self):
        """As another terminal would. Commands then start only their workers, in half the time."""
        with ExitStack() as held:
            with mock.patch.dict(os.environ, self.variables, clear=True):
                held.enter_context(attach("bus"))
            yield

    def until_reached(self, name):
        until(lambda: self.scripts.reached(name))

    def processes(self):
        """Whatever runs on behalf of this home."""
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

    types, asks, leave = run, run_json, clean_up


def statuses(report):
    return {task["key"]: task["status"] for task in report["tasks"]}
