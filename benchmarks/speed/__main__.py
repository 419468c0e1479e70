"""Measures Wakeful beside its peers, and prints a Markdown table. Run it on an idle machine."""

import argparse
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from importlib.metadata import version
from pathlib import Path

import psutil

from benchmarks.speed import (
    busy,
    claims,
    growth,
    idle,
    installing,
    judging,
    rebuilding,
    starting,
    tasks,
)
from wakeful_cli.launcher import programs

ROWS = {
    "wake": claims.wake,
    "claims": claims.rate,
    "task": tasks.whole,
    "setup": installing.unchanged,
    "python": judging.python,
    "node": judging.node,
    "rebuild": rebuilding.unmerged,
    "agents": tasks.parallel,
    "idle": idle.at_rest,
    "busy": busy.agents,
    "growth": growth.tenfold,
    "history": growth.landed,
    "start": starting.commands,
}


def hardware() -> str:
    def number(*command: str | Path) -> str:
        printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        return re.findall(r"\d+(?:\.\d+)+", printed)[0]

    cpuinfo = Path("/proc/cpuinfo")
    named = re.findall(r"model name\s*: (.+)", cpuinfo.read_text()) if cpuinfo.exists() else []
    scratch = Path(tempfile.gettempdir()).resolve()
    above = [p for p in psutil.disk_partitions(all=True) if scratch.is_relative_to(p.mountpoint)]
    disk = max(above, key=lambda partition: len(partition.mountpoint)).fstype
    return (
        f"{platform.system()}, {os.cpu_count()} cores ({(named or [platform.machine()])[0]}), "
        f"{psutil.virtual_memory().total / 2**30:.0f} GB, {disk}; "
        f"Python {platform.python_version()}, "
        f"Postgres {number(programs.POSTGRES.require(), '--version')}, "
        f"nats-server {number(programs.NATS.require(), '--version')}, "
        f"git {number('git', '--version')}, Procrastinate {version('procrastinate')}, "
        f"pgqueuer {version('pgqueuer')}."
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)}")
    chosen = parser.parse_args().rows or list(ROWS)
    if unknown := [name for name in chosen if name not in ROWS]:
        parser.error(f"there is no row {unknown[0]}; there are {', '.join(ROWS)}")
    print(f"{hardware()}\n\n| row | measure | Wakeful | beside | target | |\n{'|---' * 6}|")
    for name in chosen:
        began = time.monotonic()
        with tempfile.TemporaryDirectory(prefix="wakeful-benchmark-") as folder:
            for line in ROWS[name](Path(folder)):
                cells = (f"`{name}`", line.measure, line.ours, line.beside, line.target)
                print(f"| {' | '.join(cells)} | {'met' if line.met else 'missed'} |", flush=True)
        if sys.stderr.isatty():
            print(f"({name} took {time.monotonic() - began:.0f} s)", file=sys.stderr)


if __name__ == "__main__":
    main()
