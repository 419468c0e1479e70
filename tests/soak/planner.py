"""A user who runs the real `wakeful plan` during the night, and imports each plan."""

import os
import subprocess
import sys

import msgspec

from tests.support.stack import TOKEN
from wakeful.backlogs import read_backlog

_COST_MICROS = 1000
_PLAN = """## Plan {0}
- [ ] Begin plan {0}
  It is the first half.
  id: p{0}a
- [ ] End plan {0}
  It is the second half.
  id: p{0}b
  after: p{0}a
"""
_SCRIPT = f"""
echo Scribble > README.md
cat "$C/next-plan" > "$WAKEFUL_PLAN_FILE"
result '{{"cost_micros": {_COST_MICROS}}}'
"""
_API_IS_AWAY = ("does not answer", "may miss")


class Planner:
    def __init__(self, project, backlog, plans):
        self.imported, self._wanted = 0, plans
        self._project, self._backlog = project, backlog
        self._folder = project.scripts.folder
        self._process = self._api = None
        self._tries = self._costs_confirmed = 0
        project.scripts.write("plan", _SCRIPT)

    def attend(self, progress):
        """Start, repeat or import a plan, if one is due. Return whether any is still to come."""
        if self._process is None:
            if self.imported < min(self._wanted, progress * (self._wanted + 1) - 0.3):
                self._start()
        elif self._process.poll() is not None:
            self._finish()
        elif self._api not in self._project.stack.services:
            # Its api's host is lost, so the user kills the command and runs it against another.
            self.close()
        return self.imported < self._wanted

    def check(self):
        """Check that every plan's cost is counted once, unless the command warned of that."""
        runs = sum(key == "plan" for key, *_ in self._project.scripts.rounds())
        counted = self._project.get()["planning_cost_micros"] / _COST_MICROS
        assert self._costs_confirmed <= counted <= runs, (self._costs_confirmed, counted, runs)
        assert not self._project.repository.git("status", "--porcelain")

    def close(self):
        if self._process:
            self._process.kill()
            self._process.wait()
        self._process = None

    @property
    def _file(self):
        return self._folder / f"plan-{self._tries}.md"

    def _start(self):
        self._tries += 1
        self._api = self._project.stack.api
        (self._folder / "next-plan").write_text(_PLAN.format(self.imported))
        variables = {
            "WAKEFUL_API_URL": self._api.url,
            "WAKEFUL_TOKEN": TOKEN,
            "WAKEFUL_HOME": str(self._folder / "home"),
            "TMPDIR": str(self._folder),
        }
        with self._file.with_suffix(".log").open("w") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-m", "wakeful_cli", "plan", "Do more", "--output", self._file],
                cwd=self._project.repository.path,
                env=os.environ | variables,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def _finish(self):
        output = self._file.with_suffix(".log").read_text()
        is_away = any(words in " ".join(output.split()) for words in _API_IS_AWAY)
        assert "Traceback" not in output and (is_away or not self._process.returncode), output
        if not self._process.returncode:
            for half in "ab":
                self._backlog.add(f"p{self.imported}{half}", "plain")
            backlog = read_backlog(self._file, for_project=True).backlog
            self._project.post("import", backlog=msgspec.to_builtins(backlog))
            self.imported += 1
            self._costs_confirmed += not is_away
        self._process = None
