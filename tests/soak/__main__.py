"""Runs the soak for one seed after another, and totals the faults of the runs that pass."""

import argparse
import shutil
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter, defaultdict
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from tests.soak.night import PROJECTS, Night
from tests.soak.remotes import Remotes
from tests.support.hosts import HostsStack
from tests.support.network import Loopback, Network, NoNamespacesError

LARGEST_DISK = 8 * 2**30
_DUMPS = {
    "events.log": """
        SELECT concat_ws(' ', e.at::time, p.name, type, agent, task, data)
        FROM events e JOIN projects p ON p.id = e.project ORDER BY e.at, e.id""",
    "output.log": "SELECT concat_ws(' ', at, task, round, text) FROM logs ORDER BY id",
    "patches.log": "SELECT concat_ws(E'\\n', commit, encode(patch, 'escape')) FROM bundles",
    "sessions.log": "SELECT to_json(a)::text FROM pg_stat_activity a",
    "rows.log": " UNION ALL ".join(
        f"SELECT '{table} ' || to_json(r) FROM {table} r"
        for table in ("projects", "targets", "tasks", "agents", "rounds", "leases", "requests")
    ),
}


def run_seed(seed, options, logs):
    """Run one night on a new stack, and return its counts. Raise if it breaks a guarantee."""
    with ExitStack() as cleanup:
        folder = Path(tempfile.mkdtemp(dir=options.disk))
        cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
        network = cleanup.enter_context(closing(_make_network()))
        remotes = cleanup.enter_context(closing(Remotes(network, logs / "remotes")))
        stack = cleanup.enter_context(HostsStack(folder, network, sweep=5, logs=logs))
        stack.extra_variables = {
            "WAKEFUL_FORGE_TOKEN": remotes.hosted.token,
            "WAKEFUL_FORGE_POLL_SECONDS": "2",
        }
        stack.start()
        cleanup.callback(_dump_state, stack, logs)
        night = Night(stack, remotes, seed, tasks=options.tasks, faults=options.faults)
        night.run()
        return night.count()


def _make_network():
    try:
        return Network()
    except NoNamespacesError as error:
        print(f"No network namespace can be made, so no packet will be dropped: {error}")
        return Loopback()


def _dump_state(stack, logs):
    with suppress(OSError):
        for name, query in _DUMPS.items():
            (logs / name).write_text("".join(f"{line}\n" for (line,) in stack.sql(query)))
        for repository in stack.folder.glob("*/*/.git"):
            shutil.copytree(repository, logs / f"{repository.parents[1].name}.git")


def _print_counts(counts, minutes):
    for heading, counter in counts.items():
        kinds = ", ".join(f"{kind} {count}" for kind, count in counter.most_common())
        print(f"  {heading}: {counter.total()}" + (f" ({kinds})" if kinds else ""))
    print(f"  {minutes:.1f} minutes, {counts['Faults'].total() / minutes:.0f} faults a minute")


def _parse_options():
    parser = argparse.ArgumentParser(prog="scripts/soak")
    parser.add_argument("--tasks", type=int, default=16, help="tasks in each run")
    parser.add_argument("--faults", type=int, default=300, help="faults to try in each run")
    parser.add_argument("--seed", type=int, default=1, help="the first run's seed")
    parser.add_argument("--runs", type=int, default=1, help="how many seeds to run, in turn")
    parser.add_argument("--disk", type=Path, required=True, help="a small disk that may be filled")
    options = parser.parse_args()
    if options.tasks < PROJECTS or options.runs < 1 or options.faults < 0:
        parser.error(
            f"The soak needs {PROJECTS} tasks or more, one run or more, and 0 faults or more."
        )
    if shutil.disk_usage(options.disk).total > LARGEST_DISK:
        parser.error(f"The soak fills {options.disk}'s disk. Give it one of its own, under 8 GB.")
    return options


def main():
    options = _parse_options()
    sys.stdout.reconfigure(line_buffering=True)
    # Like Ctrl-C, SIGTERM must stop the servers, which have sessions of their own.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    totals, minutes, passed, failed = defaultdict(Counter), 0, [], []
    for seed in range(options.seed, options.seed + options.runs):
        began, logs = time.monotonic(), Path(tempfile.mkdtemp(prefix=f"wakeful-soak-{seed}-"))
        print(f"Seed {seed} begins. Its logs are in {logs}.")
        try:
            counts = run_seed(seed, options, logs)
        except Exception:
            print(f"Seed {seed} FAILED.\n{traceback.format_exc()}")
            failed.append(seed)
            continue
        took = (time.monotonic() - began) / 60
        print(f"Seed {seed} passed.")
        _print_counts(counts, took)
        passed.append(seed)
        minutes += took
        for heading, counter in counts.items():
            totals[heading] += counter
    if len(passed) > 1:
        print(f"In all, over the seeds that passed, {passed}:")
        _print_counts(totals, minutes)
    if failed:
        sys.exit(f"These seeds failed: {failed}")


main()
