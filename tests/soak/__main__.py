"""Runs the soak: faults and users disturb the work on a backlog, and the result is audited."""

import argparse
import random
import shutil
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import httpx

from tests.soak import faults, user
from tests.soak.faults import Faults
from tests.soak.workload import Workload
from tests.support.stack import SERVICES, Stack
from tests.support.waiting import until

PROJECTS = 4
LARGEST_DISK = 8 * 2**30
STALL_SECONDS = 180
_EVENTS = """
    SELECT concat_ws(' ', e.at::time, p.name, type, agent, task, data)
    FROM events e JOIN projects p ON p.id = e.project ORDER BY e.at, e.id"""
_COUNT_EVENTS = "SELECT type, count(*) FROM events WHERE type = ANY($1) GROUP BY 1 ORDER BY 1"
_EVENTS_OF_NOTE = (
    *("target.rebuilt", "target.behind", "landing.waiting", "review.waiting"),
    *("repository.missing", "task.done", "task.rework_abandoned"),
)


class Soak:
    def __init__(self, stack, control, options):
        self.stack, self.options = stack, options
        self.random = random.Random(options.seed)
        self.faults = Faults(stack, self.random)
        self.apis = [service for service in stack.services if service.name == "api"]
        self.batches = -(-options.faults // PROJECTS)
        self.workloads = [
            Workload(
                stack,
                stack.folder / f"project-{number}",
                control / str(number),
                self.random,
                tasks=options.tasks // PROJECTS,
                batches=self.batches,
                retries=number > 0,
                full_disks=self.faults.full_disks,
            )
            for number in range(PROJECTS)
        ]

    def run(self):
        """Promote a story before each fault and each action of a user, so that they meet work."""
        kinds, actions = self.draw(faults.WEIGHTS), self.draw(user.WEIGHTS)
        turns = [(w, batch) for batch in range(self.batches) for w in self.workloads]
        for number, (workload, batch) in enumerate(turns):
            self.wait(lambda w=workload, b=batch: w.project.post(f"stories/s{b}/promote"))
            self.wait(lambda: self.count("status = 'todo' AND ready") < 12)
            time.sleep(self.random.random())
            if number < len(kinds):
                held = self.count("attempt IS NOT NULL")
                workload.user.act(actions[number], self.random.random())
                injected = self.faults.inject(kinds[number])
                self.faults.repair()
                action = f"{actions[number]} in {workload.project.name}"
                print(f"{number + 1}: {action}; {injected}; {held} held", flush=True)
        self.faults.repair(everything=True)
        for service in self.stack.services:
            until(service.is_ready)
        self.wait(self.is_at_rest)
        unexpected = [line for w in self.workloads for line in w.stoppages.unexpected]
        assert not unexpected, "\n".join(["A person was needed:", *unexpected])
        for workload in self.workloads:
            workload.check()
        return Counter(kinds), Counter(actions)

    def draw(self, weights):
        """Draw a kind for each turn. Every kind occurs, if there are enough turns."""
        turns = self.options.faults
        kinds = [*weights, *self.random.choices(list(weights), list(weights.values()), k=turns)]
        return self.random.sample(kinds[:turns], turns)

    def is_at_rest(self):
        for workload in self.workloads:
            workload.user.undo(everything=True)
        return not any(w.project.get()["busy"] or w.stoppages.undo() for w in self.workloads)

    def count(self, condition):
        return self.stack.sql(f"SELECT count(*) FROM tasks WHERE {condition}")[0][0]

    def wait(self, condition):
        """Undo faults and stoppages until the condition holds. Fail if progress stalls."""
        done, deadline = None, 0
        while True:
            self.faults.repair()
            healthy = [api for api in self.apis if self.faults.is_healthy(api)]
            with suppress(httpx.TransportError, ConnectionError):
                self.stack.api = random.choice(healthy or self.apis)
                if healthy and self.stack.api.is_ready():
                    for workload in self.workloads:
                        workload.user.undo()
                        workload.stoppages.undo()
                    if condition():
                        return
            if done != (done := self.count("status = 'done'")):
                deadline = time.monotonic() + STALL_SECONDS
            assert time.monotonic() < deadline, f"Stalled.\n{self.explain()}"
            time.sleep(0.3)

    def explain(self):
        return "\n".join(f"{w.project.get()}\n{w.project.explain()}" for w in self.workloads)


def main():
    parser = argparse.ArgumentParser(prog="scripts/soak")
    parser.add_argument("--tasks", type=int, default=1000)
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--disk", type=Path, required=True, help="a small disk that may be filled")
    options = parser.parse_args()
    if shutil.disk_usage(options.disk).total > LARGEST_DISK:
        parser.error(f"The soak fills {options.disk}'s disk. Give it one of its own, under 8 GB.")

    began, control = time.monotonic(), Path(tempfile.mkdtemp(prefix="wakeful-soak-"))
    print(f"The logs are in {control}.")
    with Stack(Path(tempfile.mkdtemp(dir=options.disk)), sweep=5, logs=control) as stack:
        stack.start()
        for name in SERVICES:
            stack.replica(name).start()
        soak = Soak(stack, control, options)
        try:
            kinds, actions = soak.run()
        finally:
            events = stack.sql(_EVENTS)
            (control / "events.log").write_text("".join(f"{line}\n" for (line,) in events))
        done, blocked = (soak.count(f"status = '{status}'") for status in ("done", "blocked"))
        endings = stack.sql("SELECT ending, count(*) FROM rounds GROUP BY 1 ORDER BY 2 DESC")
        met = stack.sql(_COUNT_EVENTS, _EVENTS_OF_NOTE)
    shutil.rmtree(stack.folder)
    print(f"Passed with seed {options.seed} in {(time.monotonic() - began) / 60:.0f} minutes.")
    print(f"Tasks: {done} done, {blocked} blocked as scripted. Rounds: {dict(endings)}")
    print(f"Faults: {kinds.total()}: {dict(kinds)}")
    print(f"Users' actions: {actions.total()}: {dict(actions)}")
    flaky = sum(workload.count_flaky_failures() for workload in soak.workloads)
    print(f"Flaky failures: {flaky}. Events: {dict(met)}")
    needed = sum((workload.stoppages.expected for workload in soak.workloads), Counter())
    print(f"A person was needed after: {dict(needed) or 'nothing'}")


main()
