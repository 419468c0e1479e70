"""A command that takes too much is stopped, and is told apart from one that does not."""

import os
import sys
from types import SimpleNamespace

import pytest

from tests.unit.sandbox_support import FakeHost, find_processes, output
from wakeful.foundation.errors import InvalidError
from wakeful.sandbox.process import limits
from wakeful.settings import Layers, parse

HOLD = "python3 -c \"import time; held = b'x' * {} * 2**20; time.sleep({})\""


@pytest.fixture
def host(backend, tmp_path, monkeypatch):
    return FakeHost(tmp_path, monkeypatch)


@pytest.mark.parametrize("mode", ["required", "off"])
async def test_the_memory_of_all_of_a_commands_processes_counts_together(host, mode):
    sandbox = await host.sandbox(sandbox=mode, memory_limit="100MB")
    ended = await sandbox.run(f"{HOLD.format(60, 99)} & {HOLD.format(60, 99)}", timeout=60)
    assert (ended.status, ended.limit) == (None, "used more than 100 MB of memory (memory_limit)")


async def test_memory_that_is_shared_or_only_reserved_does_not_count_against_a_command(host):
    script = """import mmap, os, time
reserved, held = mmap.mmap(-1, 2**30), b'x' * 60 * 2**20
file = open('/dev/shm/%d' % os.getpid(), 'w+b'); os.unlink(file.name); file.truncate(50 * 2**20)
shared = mmap.mmap(file.fileno(), 0); shared.write(memoryview(held)[:len(shared)])
os.fork(); os.fork(); time.sleep(1.2)"""
    if sys.platform != "linux":
        pytest.skip("Elsewhere, a shared page counts once for each process.")
    await output(await host.sandbox(memory_limit="150MB"), f'python3 -c "{script}"')


async def test_files_that_are_held_in_memory_count_as_memory(host, backend):
    if backend != "bubblewrap":
        pytest.skip("Only a reaper that is inside the sandbox can see them.")
    sandbox = await host.sandbox(memory_limit="20MB")
    ended = await sandbox.run("head -c 30000000 /dev/zero > /dev/shm/a; sleep 99", timeout=60)
    assert "memory_limit" in ended.limit


@pytest.mark.parametrize("mode", ["required", "off"])
async def test_too_many_processes_are_all_ended(host, mode):
    sandbox, marker = await host.sandbox(sandbox=mode, process_limit=20), f"99.{os.getpid()}"
    script = f"for n in $(seq 30); do (trap '' TERM; exec sleep {marker}) & done; wait"
    ended = await sandbox.run(script, timeout=60)
    assert ended.limit == "ran more than 20 processes and threads (process_limit)"
    assert not find_processes(marker)


async def test_the_kernel_refuses_processes_between_two_measurements(host, backend):
    if backend != "bubblewrap" or os.geteuid() == 0:
        pytest.skip("It does so only under bubblewrap, and not for root.")
    script = """import contextlib, os, time
with contextlib.suppress(BlockingIOError):
    for count in range(200):
        if os.fork() == 0:
            time.sleep(99)
        print(count, flush=True)
time.sleep(99)"""
    ended = await (await host.sandbox(process_limit=16)).run(["python3", "-c", script], timeout=60)
    assert "process_limit" in ended.limit
    assert int(ended.output.split()[-1]) < 32


@pytest.mark.parametrize("place", [".", "$HOME"])
async def test_files_count_wherever_a_command_can_write_them(host, place):
    sandbox = await host.sandbox(checkout_limit="5MB")
    grow = f'for n in $(seq 600); do head -c 1000000 /dev/urandom > "{place}/$n"; sleep 0.05; done'
    ended = await sandbox.run(grow, timeout=60)
    assert ended.limit == "made its checkout larger than 5 MB (checkout_limit)"


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux shows such files.")
async def test_an_open_file_counts_after_it_is_deleted(host):
    sandbox = await host.sandbox(checkout_limit="5MB")
    grow = "for n in $(seq 600); do head -c 1000000 /dev/urandom; sleep 0.05; done"
    ended = await sandbox.run(f"exec > captured; rm captured; {grow}", timeout=60)
    assert "checkout_limit" in ended.limit


async def test_by_default_a_command_may_use_three_quarters_of_the_memory(host, monkeypatch):
    monkeypatch.setattr(limits, "_machine_memory", lambda: 100 * 2**20)
    ended = await (await host.sandbox()).run(HOLD.format(90, 99), timeout=60)
    assert ended.limit == "used more than 75 MB of memory (memory_limit)"


def test_a_low_ulimit_is_named_as_the_limit_on_processes(tmp_path, monkeypatch):
    monkeypatch.setattr(limits.resource, "getrlimit", lambda kind: (100, 100))
    reached = limits.CommandLimits(Layers().resolve(), [tmp_path]).explain_processes()
    assert reached == "ran more than 50 processes and threads (half of `ulimit -u`)"


async def test_by_default_a_checkout_may_take_three_quarters_of_the_room(tmp_path, monkeypatch):
    # The files take 30 GB, and 4 GB are free.
    monkeypatch.setattr(limits, "_MEASURE_SECONDS", 0)
    monkeypatch.setattr(limits, "_size_on_disk", lambda folders: 30 * 2**30)
    monkeypatch.setattr(limits.shutil, "disk_usage", lambda path: SimpleNamespace(free=4 * 2**30))
    reached = await limits.CommandLimits(Layers().resolve(), [tmp_path]).until_too_large(
        os.getpid()
    )
    assert reached == "made its checkout larger than 25.5 GB (checkout_limit)"


@pytest.mark.parametrize(
    ("typed", "stored"), [("4 GiB", "4GB"), ("512m", "512MB"), ("50 %", "50%"), ("Unlimited", None)]
)
def test_a_size_is_read_as_people_write_it(typed, stored):
    assert Layers(file=parse({"memory_limit": typed})).resolve().memory_limit == stored


@pytest.mark.parametrize("typed", [4096, "0GB", "0%", "101%", "-1GB", "1,5GB", "lots"])
def test_a_size_without_a_unit_or_a_meaning_is_refused(typed):
    with pytest.raises(InvalidError, match="such as 512MB"):
        parse({"checkout_limit": typed})
