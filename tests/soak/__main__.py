"""Runs the soak: injects faults while a backlog is worked through, and then audits the result."""

import argparse
import random
import shutil
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import httpx

from tests.soak.faults import WEIGHTS, Faults
from tests.soak.workload import Workload
from tests.support.stack import SERVICES, Stack
from tests.support.waiting import until

PROJECTS = 4
LARGEST_DISK = 8 * 2**30
STALL_SECONDS = 180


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
            )
            for number in range(PROJECTS)
        ]

    def run(self):
        """Promote another story before each fault, so that every fault meets work under way."""
        kinds = self.random.choices(list(WEIGHTS), list(WEIGHTS.values()), k=self.options.faults)
        turns = [(w, batch) for batch in range(self.batches) for w in self.workloads]
        for number, (workload, batch) in enumerate(turns):
            self.wait(lambda w=workload, b=batch: w.project.post(f"stories/s{b}/promote"))
            self.wait(lambda: self.count("status = 'todo' AND ready") < 12)
            time.sleep(self.random.random())
            if number < len(kinds):
                held = self.count("attempt IS NOT NULL")
                injected = self.faults.inject(kinds[number])
                self.faults.repair()
                print(f"{number + 1}: {injected}; {held} held", flush=True)
        self.faults.repair(everything=True)
        for service in self.stack.services:
            until(service.is_ready)
        self.wait(self.is_at_rest)
        for workload in self.workloads:
            workload.check()
        return Counter(kinds)

    def is_at_rest(self):
        return not any(w.project.get()["busy"] or w.undo_stoppages() for w in self.workloads)

    def count(self, condition):
        return self.stack.sql(f"SELECT count(*) FROM tasks WHERE {condition}")[0][0]

    def wait(self, condition):
        """Repair faults and unblock tasks until the condition holds. Fail if progress stalls."""
        done, deadline = None, 0
        while True:
            self.faults.repair()
            healthy = [api for api in self.apis if self.faults.is_healthy(api)]
            with suppress(httpx.TransportError, ConnectionError):
                self.stack.api = random.choice(healthy or self.apis)
                if healthy and self.stack.api.is_ready():
                    for workload in self.workloads:
                        workload.undo_stoppages()
                    if condition():
                        return
            if done != (done := self.count("status = 'done'")):
                deadline = time.monotonic() + STALL_SECONDS
            assert time.monotonic() < deadline, f"Stalled.\n{self.workloads[0].project.explain()}"
            time.sleep(0.3)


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
        kinds = soak.run()
        done, blocked = (soak.count(f"status = '{status}'") for status in ("done", "blocked"))
        endings = stack.sql("SELECT ending, count(*) FROM rounds GROUP BY 1 ORDER BY 2 DESC")
    shutil.rmtree(stack.folder)
    print(f"Passed with seed {options.seed} in {(time.monotonic() - began) / 60:.0f} minutes.")
    print(f"Tasks: {done} done, {blocked} blocked as scripted. Rounds: {dict(endings)}")
    print(f"Faults: {kinds.total()}: {dict(kinds)}")
    unblocked, rearmed = (
        sum(getattr(w, n) for w in soak.workloads) for n in ("unblocked", "rearmed")
    )
    print(f"Unblocked after a fault: {unblocked}. Rearmed: {rearmed}.")


main()
