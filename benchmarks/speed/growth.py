"""Measures a task's time and the services' memory in a project that is much larger."""

import statistics
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.speed import history
from benchmarks.speed.harness import (
    INSTANT,
    Line,
    Project,
    flush_disk,
    megabytes,
    repository,
    running,
    stack_cpu_seconds,
)

TURNS, TASKS = 3, 8
WAITING, AGENTS = 1000, 20
FLAT = 1.2

# Tasks rewrite a few files, so that the checkout stays the same size, and each reports a cost.
_STEADY = INSTANT | {
    "coder_command": 'echo "$WAKEFUL_TASK_KEY" > "$WAKEFUL_AGENT.txt"; '
    """echo '{"cost_micros": 1000}' > "$WAKEFUL_RESULT_FILE" """
}


def tenfold(folder: Path) -> Iterator[Line]:
    yield _compare(folder, "waiting tasks", _add_waiting, WAITING, 10 * WAITING)
    yield _compare(folder, "agents", _add_agents, AGENTS, 10 * AGENTS)


def landed(folder: Path) -> Iterator[Line]:
    yield _compare(folder, "landed tasks", history.seed, 100, 10_000)


def _compare(
    folder: Path, name: str, grow: Callable[[Project, int], None], small: int, large: int
) -> Line:
    place = folder / grow.__name__
    place.mkdir()
    with running(place / "small") as one, running(place / "large") as other:
        projects = [
            Project(stack, repository(stack.folder / "repository", 50), _STEADY)
            for stack in (one, other)
        ]
        for project, size in zip(projects, (small, large), strict=True):
            grow(project, size)
        flush_disk()
        # The two take turns, and the first turn of each only warms it up.
        turns = [[_turn(p, count) for p in projects] for count in (2, *[TASKS] * TURNS)]
        before, after = (
            [*map(statistics.median, zip(*costs, strict=True)), megabytes(stack)]
            for stack, costs in zip((one, other), zip(*turns[1:], strict=True), strict=True)
        )
    shown = "{:.0f} ms, {:.0f} ms of CPU, {:.0f} MB"
    return Line(
        f"a whole task, with {large:,} {name}",
        shown.format(*after),
        f"{shown.format(*before)} with {small:,}",
        "within 20%",
        all(more <= FLAT * less for less, more in zip(before, after, strict=True)),
    )


def _turn(project: Project, count: int) -> tuple[float, float]:
    """Return a task's time and CPU time, in milliseconds.

    Each task comes after the one before, so its end wakes every agent of the module.
    """
    keys = project.next_keys(count)
    tasks = [
        {"key": key, "title": key, "priority": "high", "after": keys[max(n - 1, 0) : n]}
        for n, key in enumerate(keys)
    ]
    project.import_tasks(tasks)
    used = stack_cpu_seconds(project.stack)
    seconds = project.time("task.done", count)
    return 1000 * seconds / count, 1000 * (stack_cpu_seconds(project.stack) - used) / count


def _add_waiting(project: Project, count: int) -> None:
    project.add(count, priority="low")


def _add_agents(project: Project, count: int) -> None:
    project.post("activate", agents=count)
    project.until_at_rest()
    project.post("pause")
