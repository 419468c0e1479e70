"""Imports a backlog at the limits with `wakeful task import`, and reports time and memory.

Run it with `.venv/bin/python benchmarks/import_backlog.py`, on Linux. It starts a stack of its own,
runs no coder, and exits 1 if an import takes 30 seconds or 1 GB, or a refusal takes as long.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from api_only import server_cpu, start_api_only

from wakeful.schemas.backlog import MAX_BYTES, MAX_TASKS
from wakeful_cli.launcher import LocalStack

MOST_SECONDS = 30
MOST_MEGABYTES = 1000
STORY_TASKS = 100
LINE = "  Keep what callers see today, and cover the empty and the largest input by tests.\n"


def write_backlog(path: Path, tasks: int, *, edition: int = 1, lines: int = 5) -> None:
    """Write a backlog in which each task but a story's first comes after one or two others."""
    with path.open("w", encoding="utf-8") as file:
        for n in range(tasks):
            story, place = divmod(n, STORY_TASKS)
            if not place:
                file.write(f"\n## Area {story}\nThe café's tills depend on this area.\n\n")
            file.write(f"- [ ] Rework part {n}\n  id: p{n}\n  module: m{story % 8}\n")
            if place:
                file.write(f"  after: p{n - 1}" + (f", p{n - 10}\n" if place >= 10 else "\n"))
            file.write(f"  Edition {edition}.\n{LINE * lines}")


def measure(name: str, stack: LocalStack, backlog: Path, expected: dict[str, int] | None) -> bool:
    """Run one import. `expected` counts its changes, or is None if it must be refused."""
    api = Path("/proc", str(stack.pids["api"]))
    (api / "clear_refs").write_text("5")  # Resets the peak, so that it is this import's own.
    command = [sys.executable, "-m", "wakeful_cli", "task", "import", backlog.name, "--json"]
    cpu_before, start = server_cpu(stack), time.monotonic()
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        child = subprocess.Popen(command, cwd=backlog.parent, stdout=output, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.monotonic() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        stdout, stderr = output.read(), errors.read().decode()

    if expected is None:
        is_right = child.returncode == 2 and "the limit" in stderr + stdout.decode()
    else:
        changes = json.loads(stdout) if child.returncode == 0 else {}
        counts = {kind: len(keys) for kind, keys in changes.items() if keys}
        is_right = child.returncode == 0 and counts == expected
    if not is_right:
        sys.exit(f"{name}: wrong result, exit status {child.returncode}. {stderr}{stdout[:300]!r}")

    cli_peak = usage.ru_maxrss * 1024 / 1e6
    api_peak = int(re.findall(r"VmHWM:\s*(\d+)", (api / "status").read_text())[0]) * 1024 / 1e6
    print(
        f"{name:<24}{backlog.stat().st_size / 2**20:>9.1f}{seconds:>9.1f}"
        f"{usage.ru_utime + usage.ru_stime:>11.1f}{server_cpu(stack) - cpu_before:>14.1f}"
        f"{cli_peak:>8.0f}{api_peak:>8.0f}",
        flush=True,
    )
    return seconds < MOST_SECONDS and cli_peak + api_peak < MOST_MEGABYTES


def run(stack: LocalStack, repository: Path) -> bool:
    backlog = repository / "backlog.md"
    git = ["git", "-C", repository, "-c", "user.name=Benchmark", "-c", "user.email=b@example.com"]
    repository.mkdir()
    subprocess.run([*git, "init", "-q", "-b", "main"], check=True)
    subprocess.run([*git, "commit", "-qm", "Start", "--allow-empty", "--no-gpg-sign"], check=True)
    print(f"{'':<24} file MiB   wall s  CLI CPU s  server CPU s  CLI MB  api MB")
    write_backlog(backlog, MAX_TASKS)
    assert 0.95 * MAX_BYTES < backlog.stat().st_size <= MAX_BYTES
    within = [measure("first import", stack, backlog, {"added": MAX_TASKS})]
    within.append(measure("again, unchanged", stack, backlog, {}))
    write_backlog(backlog, MAX_TASKS, edition=2)
    within.append(measure("again, every task edited", stack, backlog, {"updated": MAX_TASKS}))
    write_backlog(backlog, MAX_TASKS + 1)
    within.append(measure("refused: one task more", stack, backlog, None))
    write_backlog(backlog, MAX_TASKS, lines=6)
    within.append(measure("refused: too large", stack, backlog, None))
    return all(within)


def main() -> int:
    with start_api_only() as (stack, folder):
        return 0 if run(stack, folder / "shop") else 1


if __name__ == "__main__":
    sys.exit(main())
