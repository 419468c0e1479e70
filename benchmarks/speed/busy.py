"""Measures what one engine and Postgres need for busy agents, whose coders are simulated."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import psutil

from benchmarks.speed.harness import INSTANT, Line, Project, cpu_seconds, running
from tests.support.repository import Repository
from tests.support.stack import Stack
from tests.support.waiting import until

SIZES = [int(size) for size in os.environ.get("BUSY_AGENTS", "1000,10000").split(",")]
AGENTS_EACH, SECONDS = 250, 12

_SETTINGS = INSTANT | {"task_budget": "unlimited", "daily_budget": "unlimited"}
_RUNNING = "SELECT count(*) FROM suite_locks WHERE held"
_TRANSACTIONS = "SELECT xact_commit FROM pg_stat_database WHERE datname = current_database()"
_OUTPUT_DELAY = """
    SELECT percentile_cont(0.99) WITHIN GROUP (
        ORDER BY extract(epoch FROM at)::float - split_part(text, ' ', 1)::float)
    FROM logs WHERE at > $1"""


def agents(folder: Path) -> Iterator[Line]:
    with running(folder, ["api", "drain"]) as stack, stack.engine.log.open("ab") as log:
        stack.engine.process = subprocess.Popen(
            [sys.executable, "-m", "benchmarks.speed.simulated_engine"],
            env=stack.variables() | {"WAKEFUL_MAX_ROUNDS": str(max(SIZES))},
            stdin=subprocess.PIPE,
            stderr=log,
        )
        projects: list[Project] = []
        for size in SIZES:
            while len(projects) * AGENTS_EACH < size:
                remote = Repository(folder / f"project-{len(projects)}")
                projects.append(project := Project(stack, remote, _SETTINGS))
                project.add(AGENTS_EACH, wait=False)
                project.post("activate", agents=AGENTS_EACH)
            yield from _measure(stack, projects)


def _measure(stack: Stack, projects: list[Project]) -> Iterator[Line]:
    size = len(projects) * AGENTS_EACH
    until(lambda: stack.sql(_RUNNING)[0][0] >= 0.99 * size, 600, stack.logs)
    engine, postgres = map(psutil.Process, (stack.engine.process.pid, stack.postgres.pid))

    def counters() -> list[float]:
        commits = stack.sql(_TRANSACTIONS)[0][0]
        return [time.monotonic(), cpu_seconds([engine]), cpu_seconds([postgres]), commits]

    ((began,),), before = stack.sql("SELECT now()"), counters()
    time.sleep(SECONDS)
    seconds, *used = (late - early for early, late in zip(before, counters(), strict=True))
    ours, servers, transactions = (amount / seconds for amount in used)
    ((delay,),) = stack.sql(_OUTPUT_DELAY, began)
    cancel = max(_time_to_cancel(project) for project in projects[-3:])
    ((lost,),) = stack.sql(
        "SELECT count(*) FROM tasks WHERE interruptions > 0 OR status = 'blocked'"
    )
    yield Line(
        f"{size:,} busy agents, one engine",
        f"{ours:.0%} of a core, {engine.memory_info().rss / 1e6:.0f} MB",
        f"Postgres {servers:.0%} of a core, {transactions:.0f} transactions a second",
        "under one core each",
        max(ours, servers) < 0.95,
    )
    yield Line(
        f"{size:,} busy agents, delays",
        f"output stored in {delay:.1f} s (p99), a cancelled round ended in {cancel:.1f} s",
        f"{lost} rounds interrupted",
        "within 5 s, none interrupted",
        max(delay, cancel) <= 5 and not lost,
    )


def _time_to_cancel(project: Project) -> float:
    ((key, round),) = project.stack.sql(
        """SELECT key, r.id FROM tasks t JOIN rounds r ON r.attempt = t.attempt
           WHERE project = $1 AND ended_at IS NULL LIMIT 1""",
        project.id,
    )
    began = time.monotonic()
    project.post(f"tasks/{key}/cancel")
    while project.stack.sql("SELECT FROM rounds WHERE id = $1 AND ended_at IS NULL", round):
        time.sleep(0.05)
    return time.monotonic() - began
