"""Sets up what the benchmarks share: a stack with the product's defaults, and projects on it."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from tests.support.repository import Repository
from tests.support.stack import SERVICES, Stack
from wakeful.settings.environment import Environment

INSTANT = {
    "coder_command": 'echo "$WAKEFUL_TASK_KEY" > "$WAKEFUL_TASK_KEY.txt"',
    "test": "true",
    "setup": "none",
    "sandbox": "required",
}
NO_GIT = {**INSTANT, "task_budget_micros": 0, "max_consecutive_blocked": "unlimited"}
"""With no money, a task is claimed and its round ends before any git or coder has run."""

_DEFAULTS = Environment(database_url="", nats_url="", workspace=Path())


@dataclass(frozen=True)
class Line:
    """One line of the printed table."""

    measure: str
    ours: str
    beside: str
    target: str
    met: bool


@contextmanager
def running(folder: Path, names: Sequence[str] = SERVICES) -> Iterator[Stack]:
    folder.mkdir(exist_ok=True)
    with Stack(folder, lease=_DEFAULTS.lease_seconds, sweep=_DEFAULTS.sweep_seconds) as stack:
        stack.start(names)
        assert tuple(stack.sql("SELECT current_setting('fsync')")[0]) == ("on",)
        yield stack


def repository(path: Path, files: int) -> Repository:
    """Create a repository of 1 kB files, fifty to a folder, packed as in a clone."""
    made = Repository(path)
    made.commit(
        {f"part{n // 50}/file{n}.txt": f"Line of file {n:05}.\n" * 50 for n in range(files - 1)}
    )
    made.git("gc", "--quiet")
    return made


class Project:
    def __init__(self, stack: Stack, remote: Repository, settings: dict[str, object]) -> None:
        self.stack = stack
        self.remote = remote
        self._url = f"{stack.api.url}/v1/projects"
        name = self.post("", repo=str(remote.path), settings=settings)["name"]
        self._url += f"/{name}"
        self.id = stack.sql("SELECT id FROM projects WHERE name = $1", name)[0]["id"]
        self._added = 0

    def post(self, route: str, **body: object) -> dict:
        response = self.stack.http.post(f"{self._url}/{route}".rstrip("/"), json=body, timeout=300)
        assert response.is_success, response.text
        return response.json()

    def get(self, route: str) -> dict:
        return self.stack.http.get(f"{self._url}/{route}").raise_for_status().json()

    def next_keys(self, count: int) -> list[str]:
        self._added += count
        return [f"t{n}" for n in range(self._added - count, self._added)]

    def add(self, count: int, *, wait: bool = True, **fields: object) -> None:
        tasks = [{"key": key, "title": key, **fields} for key in self.next_keys(count)]
        self.import_tasks(tasks, wait=wait)

    def import_tasks(self, tasks: list[dict], *, wait: bool = True) -> None:
        self.post("import", backlog={"source": f"{tasks[0]['key']}.md", "tasks": tasks})
        if wait:
            self.until_drained()

    def until_drained(self) -> None:
        while self.stack.sql("SELECT FROM outbox LIMIT 1"):
            time.sleep(0.1)

    def time(self, event: str, count: int, *, timeout: float = 60, **settings: object) -> float:
        """Activate, and return the seconds from the first claim to the last of these events."""
        (last,) = self.stack.sql("SELECT coalesce(max(id), 0) FROM events")[0]
        self.post("activate", **settings)
        times, read, last_progress = [], last, time.monotonic()
        while len(times) < count:
            time.sleep(0.25)
            # A project's events commit in the order of their ids.
            ((new_times, latest),) = self.stack.sql(
                """SELECT array_agg(at ORDER BY id) FILTER (WHERE type = $3), max(id)
                   FROM events WHERE project = $1 AND id > $2""",
                *(self.id, read, event),
            )
            times += new_times or []
            read, last_progress = latest or read, time.monotonic() if new_times else last_progress
            assert time.monotonic() - last_progress < timeout, (
                f"No {event} came.\n{self.stack.logs()}"
            )
        end = times[count - 1]
        # The drain's share counts too, if it has fallen behind.
        behind = "SELECT now() FROM outbox WHERE at <= $1 LIMIT 1"
        while unpublished := self.stack.sql(behind, times[count - 1]):
            end = unpublished[0][0]
            time.sleep(0.01)
        self.post("pause")
        query = """SELECT at FROM events WHERE project = $1 AND id > $2 AND type = 'task.claimed'
                   ORDER BY id LIMIT 1"""
        seconds = (end - self.stack.sql(query, self.id, last)[0][0]).total_seconds()
        self.until_at_rest()
        return seconds

    def until_at_rest(self) -> None:
        query = "SELECT FROM agents WHERE project = $1 AND (state <> 'idle' OR looking)"
        while self.stack.sql(query, self.id):
            time.sleep(0.1)
        self.until_drained()


def services(stack: Stack) -> list[psutil.Process]:
    return [psutil.Process(service.process.pid) for service in stack.services]


def megabytes(stack: Stack) -> float:
    """Return the resident memory of the four services. A page that they share counts for each."""
    return sum(process.memory_info().rss for process in services(stack)) / 1e6


def cpu_seconds(parents: list[psutil.Process]) -> float:
    """Return the CPU time of the processes and their children, running or ended."""
    total = 0.0
    for parent in parents:
        for process in (parent, *parent.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                total += sum(process.cpu_times()[:4])
    return total


def stack_cpu_seconds(stack: Stack) -> float:
    """Return the CPU time of the services and all that they have run, of Postgres and of NATS."""
    servers = [psutil.Process(server.pid) for server in (stack.postgres, stack.nats)]
    return cpu_seconds(services(stack) + servers)


def flush_disk() -> None:
    """Flush the disk, so that a measured fsync does not pay for earlier writes."""
    os.sync()
