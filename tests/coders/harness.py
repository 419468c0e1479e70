"""Runs a coder on one job in a real checkout and sandbox, without any services."""

import json
import shlex
import shutil

from wakeful.coders import choose_coder, new_job
from wakeful.coders.result_file import read_report
from wakeful.domain.model import TaskSpec
from wakeful.sandbox import Sandbox
from wakeful.settings import Settings


class CoderHarness:
    """Runs jobs in the checkout `tree`, and collects their `log`, `costs` and last `report`."""

    def __init__(self, mirror, folder, home):
        self.mirror, self.folder, self.home = mirror, folder, home
        self.tree = folder / "tree"
        self.log = ""
        self.costs = []

    def second_agent(self):
        """Return a harness with a checkout of its own, for the same user."""
        other = CoderHarness(self.mirror, self.folder.with_name("other"), self.home)
        shutil.copytree(self.tree, other.tree)
        return other

    def sandbox(self, settings):
        scratch = self.folder / "scratch"
        return Sandbox(
            settings=settings, role="coder", mirror=self.mirror, tree=self.tree, scratch=scratch
        )

    async def problem(self, **settings):
        return await choose_coder(Settings(**settings)).problem(self.sandbox(Settings(**settings)))

    async def run(self, prompt="# Do the task", budget=None, **options):
        settings = Settings(**options)
        job = new_job(
            TaskSpec(key="t1", title="Do the task"),
            prompt,
            self.sandbox(settings),
            variables={},
            settings=settings,
            budget_micros=budget,
            log=self._write,
            spent=self.costs.append,
        )
        result = await choose_coder(settings).run(job)
        self.report = read_report(job)
        return result

    def install(self, name, script="", folder="tools"):
        """Install a shell script that stands in for a coder's program."""
        program = self.home / folder / name
        program.parent.mkdir(parents=True, exist_ok=True)
        program.write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)

    def _write(self, text):
        self.log += text


def printing(*lines):
    """Return a shell command that prints these lines, with each dictionary as JSON."""
    texts = [line if isinstance(line, str) else json.dumps(line) for line in lines]
    return shlex.join(["printf", "%s\\n", *texts]) + "\n"


def reporting(**fields):
    """Return a shell command that writes these fields to the result file."""
    return f'printf %s {shlex.quote(json.dumps(fields))} > "$WAKEFUL_RESULT_FILE"'
