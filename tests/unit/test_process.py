"""A command's input and output are carried, and its processes all end, in a sandbox or not."""

import asyncio
import os
import random
import sys
from pathlib import Path

import pytest

from tests.unit.sandbox_support import FakeHost, find_processes, output, wait_until
from wakeful.sandbox import process
from wakeful.sandbox.process import Launch, StartError

LINUX = pytest.mark.skipif(sys.platform != "linux", reason="needs bubblewrap or a subreaper")
SERVICE = """
import asyncio, sys
from pathlib import Path
from wakeful.git.mirror import Mirror
from wakeful.sandbox import Sandbox
from wakeful.settings import Settings
mode, mirror, tree, command = sys.argv[1:]
sandbox = Sandbox(settings=Settings(sandbox=mode), role="coder",
                  mirror=Mirror(Path(mirror), "remote"),
                  tree=Path(tree), scratch=Path(tree).with_name("scratch"))
asyncio.run(sandbox.run(command, timeout=None))
"""


@pytest.fixture(params=["required", "off"])
def mode(request, backend):
    if (request.param, backend) == ("off", "sandbox-runtime") and sys.platform == "linux":
        pytest.skip("This is the same as with bubblewrap.")
    return request.param


@pytest.fixture
async def sandbox(mode, tmp_path, monkeypatch):
    return await FakeHost(tmp_path, monkeypatch).sandbox(sandbox=mode)


@pytest.fixture
def marker():
    """Return a number of seconds to sleep that is unique, so it identifies a test's processes."""
    return f"200.{random.SystemRandom().randrange(10**12)}"


def start_sleepers(marker: str) -> str:
    """Return a script that starts a child, an orphan, and an orphan in a session of its own."""
    detach = f"import os; os.setsid(); os.execvp('sleep', ['sleep', '{marker}'])"
    return f'sleep {marker} & (sleep {marker} &); (python3 -c "{detach}" &);'


async def test_status_input_and_both_streams_are_carried(sandbox):
    result = await sandbox.run("cat; echo é >&2; exit 3", timeout=60, stdin=b"in\n")
    assert (result.status, result.output) == (3, "in\né\n")


async def test_standard_output_can_be_read_separately(sandbox):
    taken = []
    result = await sandbox.run("echo out; echo err >&2", timeout=60, stdout=taken.append)
    assert ("".join(taken), result.output) == ("out\n", "err\n")


async def test_large_output_is_logged_whole_and_only_its_end_is_kept(sandbox):
    logged = []
    command = "head -c 3000000 /dev/zero; printf '\\377end'"
    result = await sandbox.run(command, timeout=60, stdin=b"unread" * 500_000, log=logged.append)
    assert sum(map(len, logged)) == 3_000_004
    assert result.output.endswith("\ufffdend") and len(result.output) <= 64 * 1024


async def test_exit_statuses_match_those_of_a_shell(sandbox):
    assert (await sandbox.run("kill -9 $$", timeout=60)).status == 137
    assert (await sandbox.run(["no-such-program"], timeout=60)).status == 127


async def test_a_spawned_command_reads_input_and_answers(sandbox):
    async with sandbox.spawn('read word; echo "got $word"; exit 4') as peer:
        peer.stdin.write(b"this\n")
        assert await peer.stdout.readline() == b"got this\n"
        assert await peer.wait() == 4


@LINUX
async def test_what_a_finished_command_leaves_behind_is_killed(sandbox, marker):
    running = asyncio.create_task(
        output(sandbox, f"{start_sleepers(marker)} until test -e go; do sleep 0.02; done")
    )
    await wait_until(lambda: len(find_processes(marker)) == 3)
    (sandbox.tree / "go").touch()
    await running
    assert not find_processes(marker)


@LINUX
async def test_running_out_of_time_kills_even_descendants_that_ignore_sigterm(sandbox, marker):
    result = await sandbox.run(f"trap '' TERM; {start_sleepers(marker)} wait", timeout=1)
    assert result.status is None
    assert not find_processes(marker)


@LINUX
async def test_cancelling_lets_the_command_tidy_up_and_returns_when_all_is_gone(sandbox, marker):
    command = f"trap 'touch tidied; exit' TERM; {start_sleepers(marker)} wait"
    running = asyncio.create_task(sandbox.run(command, timeout=None))
    await wait_until(lambda: len(find_processes(marker)) == 3)
    running.cancel()
    with pytest.raises(asyncio.CancelledError):
        await running
    assert not find_processes(marker)
    assert (sandbox.tree / "tidied").exists()


@LINUX
async def test_descendants_die_with_a_service_that_is_killed(sandbox, mode, marker):
    mirror = sandbox.tree.parents[2] / "mirror.git"
    arguments = (mode, mirror, sandbox.tree, f"{start_sleepers(marker)} wait")
    service = await asyncio.create_subprocess_exec(sys.executable, "-c", SERVICE, *arguments)
    try:
        await wait_until(lambda: len(find_processes(marker)) == 3)
    finally:
        service.kill()
        await service.wait()
    await wait_until(lambda: not find_processes(marker))


async def test_an_error_in_the_log_ends_the_command_and_is_passed_on(sandbox, marker):
    def refuse(text):
        raise LookupError(text)

    with pytest.raises(LookupError, match="hello"):
        await sandbox.run(f"echo hello; sleep {marker}", timeout=None, log=refuse)
    assert not find_processes(marker)


async def test_a_sandbox_that_fails_to_start_is_not_taken_for_a_failed_command():
    broken = ["sh", "-c", "echo no namespaces >&2; exit 1"]
    with pytest.raises(StartError, match="no namespaces"):
        await process.run(Launch(["true"], Path("/"), os.environ, broken), timeout=60)


@LINUX
async def test_runs_leave_no_descriptor_open(sandbox):
    await output(sandbox, "true")
    before = len(list(Path("/proc/self/fd").iterdir()))
    await asyncio.gather(*(output(sandbox, "true") for _ in range(4)))
    assert len(list(Path("/proc/self/fd").iterdir())) <= before
