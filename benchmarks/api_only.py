"""Starts an api and its Postgres in a new home, for the benchmarks that run no coder."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

from wakeful_cli.launcher import LocalStack, attach


@contextmanager
def start_api_only() -> Iterator[tuple[LocalStack, Path]]:
    """Yield the stack and a scratch folder. Commands that this process starts use that stack."""
    for name in [name for name in os.environ if name.startswith("WAKEFUL_")]:
        del os.environ[name]
    with tempfile.TemporaryDirectory(prefix="wakeful-") as folder:
        os.environ["WAKEFUL_HOME"] = str(Path(folder, "home"))
        with attach("api") as stack:
            yield stack, Path(folder)
    print(f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}")


def server_cpu(stack: LocalStack) -> float:
    roots = [psutil.Process(stack.pids[name]) for name in ("api", "postgres")]
    processes = [*roots, *(child for root in roots for child in root.children())]
    return sum(sum(process.cpu_times()[:4]) for process in processes)
