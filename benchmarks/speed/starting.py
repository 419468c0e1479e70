"""Measures how long a user waits for `wakeful --help`, and for a run's first claim."""

import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from benchmarks.speed.harness import INSTANT, Line
from tests.support.user import User

HELPS, RUNS = 11, 3


def commands(folder: Path) -> Iterator[Line]:
    def help_takes() -> float:
        began = time.monotonic()
        subprocess.run(
            [Path(sys.executable).with_name("wakeful"), "--help"], capture_output=True, check=True
        )
        return time.monotonic() - began

    seconds = statistics.median(help_takes() for _ in range(HELPS))
    yield Line("`wakeful --help`", f"{seconds:.2f} s", "", "0.2 s", seconds <= 0.2)

    user = User(folder, folder / "home")
    user.configure(**INSTANT)

    def first_claim_takes(number: int) -> float:
        user.write("TODO.md", f"- [ ] Task {number}\n")
        began = time.time()
        user.run_backlog("TODO.md")
        claims = [event for event in user.run_json("events") if event["type"] == "task.claimed"]
        assert len(claims) == number + 1
        return datetime.fromisoformat(claims[-1]["at"]).timestamp() - began

    try:
        # The first run makes the home.
        seconds = statistics.median([first_claim_takes(n) for n in range(1 + RUNS)][1:])
    finally:
        user.clean_up()
    yield Line("`wakeful run` to its first claim", f"{seconds:.1f} s", "", "3 s", seconds <= 3)
