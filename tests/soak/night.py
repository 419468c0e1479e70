"""One run of the soak: faults and users disturb four projects, which are then audited."""

import time
from collections import Counter
from contextlib import suppress
from random import Random

import asyncpg
import httpx

from tests.soak import guarantees
from tests.soak.faults import Faults
from tests.soak.injector import Injector
from tests.soak.planner import Planner
from tests.soak.user import BranchUser, FolderUser
from tests.soak.workload import BranchWorkload, PullRequestWorkload
from tests.support.project import Project
from tests.support.waiting import until

PROJECTS = 4
STALL_SECONDS = 240
_OUTAGES = (
    *(httpx.TransportError, ConnectionError, asyncpg.InterfaceError),
    *(asyncpg.PostgresConnectionError, asyncpg.OperatorInterventionError),
    *(asyncpg.InsufficientResourcesError, asyncpg.PostgresSystemError),
    *(asyncpg.InternalClientError, asyncpg.InternalServerError),
)
# A task is under way from its claim to its attempt's outcome.
_DURING_WORK = """
    SELECT EXISTS (SELECT FROM attempts WHERE at BETWEEN started_at AND ended_at)
    FROM unnest($1::timestamptz[]) WITH ORDINALITY AS faults (at, number) ORDER BY number"""
_COUNT_EVENTS = "SELECT type, count(*) FROM events WHERE type = ANY($1) GROUP BY 1"
_EVENTS_OF_NOTE = (
    *("task.done", "task.revision_requested", "approval.granted", "coder.out", "pr.published"),
    *("task.salvaged", "target.rebuilt", "target.behind", "landing.waiting", "review.waiting"),
    *("forge.waiting", "repository.missing", "task.rework_abandoned"),
)


class Night:
    def __init__(self, stack, remotes, seed, *, tasks, faults):
        self._stack, self._seed, self._tasks, self._fault_count = stack, seed, tasks, faults
        self._faults = Faults(stack, remotes.address)
        self._workloads = _make_workloads(stack, remotes, seed, tasks, self._faults.full_disks)
        planned = self._workloads[1]
        self._planner = Planner(planned.project, planned.backlog, plans=1 + tasks // 60)

    def run(self):
        """Work through the backlogs under faults, and then audit the result."""
        with (self._stack.log_folder / "faults.log").open("w") as log:
            injector = Injector(self._faults, self._seed, self._fault_count, log)
            self._stack.http.timeout = 5
            injector.start()
            try:
                self._attend(injector, lambda finished, _: finished >= self._tasks)
                injector.finish()
                self._stack.http.timeout = 60
                self._attend(injector, lambda _, is_busy: not is_busy, is_morning=True)
            finally:
                injector.finish()
                self._planner.close()
        for service in self._stack.services:
            until(service.is_ready, explain=lambda s=service: f"{s.log} is not ready.")
        unexpected = [line for w in self._workloads for line in w.stoppages.unexpected]
        assert not unexpected, "\n".join(["A person was needed:", *unexpected])
        for workload in self._workloads:
            workload.check()
        self._planner.check()
        guarantees.check_stack(self._stack)

    def count(self):
        """Return what happened, by heading. A fault counts only if it was felt during a task."""
        sql, workloads = self._stack.sql, self._workloads
        felt = [fault for fault in self._faults.history if fault.is_felt]
        during_work = sql(_DURING_WORK, [fault.at for fault in felt])
        counted = [fault for fault, (met,) in zip(felt, during_work, strict=True) if met]
        return {
            "Faults": Counter(fault.kind for fault in counted),
            "Faults that are not counted": Counter(
                {
                    "no packet was dropped": len(self._faults.history) - len(felt),
                    "no task was under way": len(felt) - len(counted),
                }
            ),
            "Users' actions": Counter(action for w in workloads for action in w.actions)
            + Counter(plan=self._planner.imported),
            "Tasks": Counter(dict(sql("SELECT status, count(*) FROM tasks GROUP BY 1"))),
            "Rounds": Counter(dict(sql("SELECT ending, count(*) FROM rounds GROUP BY 1"))),
            "Events": Counter(dict(sql(_COUNT_EVENTS, _EVENTS_OF_NOTE))),
            "Flaky failures": Counter(tests=sum(w.count_flaky_failures() for w in workloads)),
            "A person was needed": sum((w.stoppages.expected for w in workloads), Counter()),
        }

    def _attend(self, injector, is_over, *, is_morning=False):
        """Act as the users until `is_over(finished tasks, is busy)`. Fail if progress stalls."""
        finished, was_busy, deadline = None, True, time.monotonic() + STALL_SECONDS
        while True:
            if injector.error:
                raise injector.error
            with suppress(*_OUTAGES):
                if finished != (finished := sum(w.count_finished() for w in self._workloads)):
                    deadline = time.monotonic() + STALL_SECONDS
                # The last faults are allowed while a tenth of the tasks is still to be done.
                injector.allowed = self._fault_count * (finished + 1) / (0.9 * self._tasks)
                if self._choose_api():
                    is_busy = self._act(finished / self._tasks, is_morning)
                    # Work can pass to a user just after that user has looked, so look twice.
                    if is_over(finished, is_busy or was_busy):
                        return
                    was_busy = is_busy
            assert time.monotonic() < deadline, f"No task was finished in {STALL_SECONDS} s."
            time.sleep(0.7)

    def _choose_api(self):
        apis = [host.api for host in self._stack.hosts if self._faults.is_healthy(host.api)]
        if apis:
            self._stack.api = Random().choice(apis)
        return bool(apis)

    def _act(self, progress, is_morning):
        pending = [self._planner.attend(progress)]
        for workload in self._workloads:
            with self._faults.disk_in_use:
                pending += [workload.take_turn(), workload.user.attend(everything=is_morning)]
            pending.append(workload.stoppages.undo())
        return any(pending)


def _make_workloads(stack, remotes, seed, tasks, full_disks):
    """Make two projects in folders on the small disk, one behind git's daemon, one on the forge."""
    hosted, served = remotes.hosted, remotes.folder / "plain"
    on_forge = {"forge": hosted.kind, "forge_url": hosted.address.root, "deliver": "pr"}
    served_url = remotes.daemon_url(served / "a repository")
    plans = [
        (BranchWorkload, FolderUser, "block", stack.folder / "moving", None, None),
        (BranchWorkload, BranchUser, "retry", stack.folder / "planned", None, None),
        (BranchWorkload, BranchUser, "retry", served, served_url, None),
        (PullRequestWorkload, hosted, "retry", remotes.folder / "unused", hosted.url, on_forge),
    ]
    workloads = []
    for number, (make, user, on_interrupt, folder, remote, settings) in enumerate(plans):
        control = stack.log_folder / f"project-{number}"
        project = Project(stack, folder, control=control, remote=remote, settings=settings)
        random, options = Random(f"{seed} project {number}"), {"on_interrupt": on_interrupt}
        share = len(range(number, tasks, PROJECTS))
        workloads.append(make(project, user, random, share, full_disks=full_disks, **options))
    return workloads
