"""Measures the rebuilding of a long target after a commit to base, against `git rebase`."""

import statistics
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed import history
from benchmarks.speed.harness import INSTANT, Line, Project, flush_disk, repository, running

TURNS, COMMITS = 3, 1000


def unmerged(folder: Path) -> Iterator[Line]:
    with running(folder) as stack:
        remote = repository(folder / "repository", 50)
        project = Project(stack, remote, INSTANT)
        history.seed(project, COMMITS)
        copy = str(folder / "copy")
        remote.git("clone", "--quiet", "--branch=wakeful/integration", ".", copy)
        turns = []
        # The two take turns, and the first turn of each only warms it up.
        for turn in range(1 + TURNS):
            base = remote.commit({"by-hand.txt": f"{turn}\n"})
            remote.git("-C", copy, "fetch", "--quiet")
            flush_disk()
            ours = _time_sync(project)
            flush_disk()
            began = time.monotonic()
            remote.git("-C", copy, "-c", "gc.auto=0", "rebase", "--quiet", base)
            turns.append((ours, time.monotonic() - began))
            assert len(remote.landed()) == COMMITS
            tree = remote.git("-C", copy, "rev-parse", "HEAD^{tree}")
            assert tree == remote.git("rev-parse", "wakeful/integration^{tree}")
    rebuild, rebase = map(statistics.median, zip(*turns[1:], strict=True))
    yield Line(
        f"rebuilding {COMMITS:,} unmerged commits",
        f"{rebuild:.1f} s, {rebuild / rebase:.2f}×",
        f"`git rebase` {rebase:.1f} s",
        "1.5× at most",
        rebuild <= 1.5 * rebase,
    )


def _time_sync(project: Project) -> float:
    began = time.monotonic()
    request = project.post("sync")
    while request["status"] == "pending":
        time.sleep(0.05)
        request = project.get(f"requests/{request['id']}")
    assert request["status"] == "done", request["message"]
    return time.monotonic() - began
