"""Measures how long after an engine's SIGKILL its agent works again.

Run it with `python -m benchmarks.recovery`.
"""

import argparse
import tempfile
from pathlib import Path

from tests.support.project import Project
from tests.support.stack import Stack


def seconds_to_resume(stack: Stack, folder: Path, *, other_host: bool) -> float:
    """Return the time from just before the kill to the next task's first round, by Postgres."""
    stack.start()
    project = Project(stack, folder)
    project.scripts.hold("coder")
    project.add("interrupted", "work; pass coder")
    project.add("next")
    project.activate()
    project.until_reached("coder")
    if other_host:
        stack.replica("engine").start()
    killed = stack.sql("SELECT now()")[0][0]
    stack.engine.kill()
    if not other_host:
        stack.engine.start()
    assert project.settle() == {"interrupted": "blocked", "next": "done"}
    query = "SELECT max(at) FROM events WHERE project = $1 AND type = 'dev.working'"
    return (stack.sql(query, project.id)[0][0] - killed).total_seconds()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lease", type=float, default=15)
    parser.add_argument("--times", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder), lease=options.lease) as stack:
        for name, other_host in (("restarted", False), ("another host", True)):
            worst = max(
                seconds_to_resume(stack, Path(folder, f"{name} {n}"), other_host=other_host)
                for n in range(options.times)
            )
            print(f"{name}: at worst {worst:.1f} s, {worst / options.lease:.2f} leases")


if __name__ == "__main__":
    main()
