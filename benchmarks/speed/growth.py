"""Measures a task's time and the services' memory in a project that is ten times as large."""

import statistics
from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed.harness import (
    INSTANT,
    Line,
    Project,
    flush_disk,
    megabytes,
    repository,
    running,
)

TURNS, TASKS = 3, 8
WAITING, AGENTS, HISTORY = 1000, 20, 30
FLAT = 1.2

# Tasks rewrite a few files, so that the checkout stays the same size, and each reports a cost.
_STEADY = INSTANT | {
    "coder_command": 'echo "$WAKEFUL_TASK_KEY" > "$WAKEFUL_AGENT.txt"; '
    """echo '{"cost_micros": 1000}' > "$WAKEFUL_RESULT_FILE" """
}


def tenfold(folder: Path) -> Iterator[Line]:
    for name, small, grow in (
        ("waiting tasks", WAITING, _add_waiting),
        ("agents", AGENTS, _add_agents),
        ("landed tasks", HISTORY, _add_history),
    ):
        place = folder / grow.__name__
        place.mkdir()
        with running(place / "small") as one, running(place / "large") as other:
            projects = [
                Project(stack, repository(stack.folder / "repository", 50), _STEADY)
                for stack in (one, other)
            ]
            for project, size in zip(projects, (small, 10 * small), strict=True):
                grow(project, size)
            flush_disk()
            # The two take turns, and the first turn of each only warms it up.
            turns = [[_turn(p, count) for p in projects] for count in (2, *[TASKS] * TURNS)]
            before, after = (statistics.median(times) for times in zip(*turns[1:], strict=True))
            less, more = megabytes(one), megabytes(other)
        yield Line(
            f"a whole task, with {10 * small:,} {name}",
            f"{1000 * after:.0f} ms, {more:.0f} MB",
            f"{1000 * before:.0f} ms, {less:.0f} MB with {small:,}",
            "within 20%",
            after <= FLAT * before and more <= FLAT * less,
        )


def _turn(project: Project, count: int) -> float:
    """Each task comes after the one before, so its end wakes every agent of the module."""
    keys = project.next_keys(count)
    tasks = [
        {"key": key, "title": key, "priority": "high", "after": keys[max(n - 1, 0) : n]}
        for n, key in enumerate(keys)
    ]
    project.import_tasks(tasks)
    return project.time("task.done", count) / count


def _add_waiting(project: Project, count: int) -> None:
    project.add(count, priority="low")


def _add_agents(project: Project, count: int) -> None:
    project.post("activate", agents=count)
    project.until_at_rest()
    project.post("pause")


def _add_history(project: Project, count: int) -> None:
    project.add(count)
    project.time("task.done", count, agents=8)
    project.post("activate", agents=1)
    project.post("pause")
