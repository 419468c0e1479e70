"""Measures whole tasks: claim, checkout, coder, gates, push."""

import os
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed.harness import INSTANT, Line, Project, flush_disk, repository, running

TURNS = 3
AGENTS, TASKS, TASKS_ALONE = 8, 80, 10


def whole(folder: Path) -> Iterator[Line]:
    with running(folder) as stack:
        for files, count, limit in ((50, 20, 2), (5000, 6, 1)):
            project = Project(stack, repository(folder / f"ours-{files}", files), INSTANT)
            script = _BareGit(folder / f"bare-{files}", files)
            ours, bare = [], []
            # The two take turns, and the first turn of each only warms it up.
            for tasks in (2, *[count] * TURNS):
                project.add(tasks)
                flush_disk()
                ours.append(project.time("task.done", tasks) / tasks)
                flush_disk()
                bare.append(script.time(tasks) / tasks)
            assert len(project.remote.landed()) == len(script.remote.landed()) == 2 + count * TURNS
            task, floor = statistics.median(ours[1:]), statistics.median(bare[1:])
            yield Line(
                f"a whole task, {files:,} files",
                f"{1000 * task:.0f} ms, {task / floor:.2f}×",
                f"bare git {1000 * floor:.0f} ms",
                f"{limit}× at most",
                task <= limit * floor,
            )


class _BareGit:
    def __init__(self, folder: Path, files: int) -> None:
        self.remote = repository(folder / "remote", files)
        self.remote.git("branch", "wakeful/integration")
        self._mirror = str(folder / "mirror.git")
        self.remote.git("clone", "--quiet", "--bare", "--no-local", ".", self._mirror)
        for name, value in (("user.name", "A Script"), ("user.email", "script@example.com")):
            self.remote.git("-C", self._mirror, "config", name, value)
        self._done = 0

    def time(self, count: int) -> float:
        keys = [f"t{n}" for n in range(self._done, self._done + count)]
        self._done += count
        commands = {"CODER": INSTANT["coder_command"], "TEST": INSTANT["test"]}
        began = time.monotonic()
        subprocess.run(
            ["sh", Path(__file__).with_name("bare_git.sh"), self._mirror, *keys],
            env=os.environ | commands | {"GIT_CONFIG_GLOBAL": os.devnull},
            check=True,
        )
        return time.monotonic() - began


def parallel(folder: Path) -> Iterator[Line]:
    slow = INSTANT | {"coder_command": f"sleep 5; {INSTANT['coder_command']}", "test": "sleep 1"}
    hourly = {}
    with running(folder) as stack:
        for agents, count in ((1, TASKS_ALONE), (AGENTS, TASKS)):
            project = Project(stack, repository(folder / f"agents-{agents}", 50), slow)
            # One task makes the mirror and tests base, which would weigh more on the shorter run.
            project.add(1)
            project.time("task.done", 1)
            project.add(count)
            hourly[agents] = 3600 * count / project.time("task.done", count, agents=agents)
            assert len(project.remote.landed()) == 1 + count
    ratio = hourly[AGENTS] / hourly[1]
    yield Line(
        f"{AGENTS} agents, {TASKS} tasks, 5 s coder, 1 s test",
        f"{hourly[AGENTS]:,.0f} tasks an hour, {ratio:.1f}×",
        f"one agent {hourly[1]:,.0f}",
        "6× at least",
        ratio >= 6,
    )
