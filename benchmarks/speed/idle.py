"""Measures what idle agents cost."""

import time
from collections.abc import Iterator
from pathlib import Path

import psutil

from benchmarks.speed.harness import (
    INSTANT,
    Line,
    Project,
    cpu_seconds,
    megabytes,
    running,
    services,
)
from tests.support.repository import Repository

PROJECTS, AGENTS_EACH = 100, 10
SECONDS = 30
"""As long as the slowest of the services' frequent loops, the sweep."""


def at_rest(folder: Path) -> Iterator[Line]:
    with running(folder) as stack:
        # Each project has done a task, so that it has its folders and the services their imports.
        for number in range(PROJECTS):
            project = Project(stack, Repository(folder / f"project-{number}"), INSTANT)
            project.post("tasks", title="Begin")
            project.post("activate", agents=AGENTS_EACH)
        while stack.sql("SELECT FROM tasks WHERE status NOT IN ('done', 'blocked') LIMIT 1"):
            time.sleep(0.5)
        time.sleep(6)
        ((done, asleep),) = stack.sql(
            """SELECT (SELECT count(*) FROM tasks WHERE status = 'done'),
                      (SELECT count(*) FROM agents WHERE state = 'idle' AND NOT looking)"""
        )
        assert (done, asleep) == (PROJECTS, PROJECTS * AGENTS_EACH)
        groups = (services(stack), [psutil.Process(s.pid) for s in (stack.postgres, stack.nats)])
        before = [cpu_seconds(group) for group in groups]
        time.sleep(SECONDS)
        ours, servers = (
            (cpu_seconds(group) - start) / SECONDS
            for group, start in zip(groups, before, strict=True)
        )
        memory = megabytes(stack)
    measure = f"{PROJECTS * AGENTS_EACH:,} idle agents in {PROJECTS} projects"
    yield Line(
        f"{measure}, CPU",
        f"{ours + servers:.1%} of a core",
        f"of that, Postgres and NATS {servers:.1%}",
        "under 2%",
        ours + servers < 0.02,
    )
    yield Line(f"{measure}, memory", f"{memory:.0f} MB", "", "under 400 MB", memory < 400)
