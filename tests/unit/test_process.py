"""Commands' input and output, and the end of every process they start, sandboxed or not."""

import asyncio
import os
import random
import sys
from pathlib import Path

import pytest

from tests.unit.sandbox_support import Site, alive, output, until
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
box = Sandbox(settings=Settings(sandbox=mode), role="coder", mirror=Mirror(Path(mirror), "remote"),
          tree=Path(tree), scratch=Path(tree).with_name("scratch"))
asyncio.run(box.run(command, timeout=None))
"""


@pytest.fixture(params=[pytest.param("required", marks=LINUX), "off"])
def mode(request):
    return request.param


@pytest.fixture
async def box(mode, tmp_path, monkeypatch):
    return await Site(tmp_path, monkeypatch).sandbox(sandbox=mode)


@pytest.fixture
def marker():
    """A length of sleep that no other process has."""
    return f"200.{random.SystemRandom().randrange(10**12)}"


def strays(marker: str) -> str:
    """Starts three sleepers: a child, an orphan, and an orphan in a session of its own."""
    leave = f"import os; os.setsid(); os.execvp('sleep', ['sleep', '{marker}'])"
    return f'sleep {marker} & (sleep {marker} &); (python3 -c "{leave}" &);'


async def test_status_input_and_both_streams_are_carried(box):
    ended = await box.run("cat; echo é >&2; exit 3", timeout=60, stdin=b"in\n")
    assert (ended.status, ended.output) == (3, "in\né\n")


async def test_standard_output_can_be_taken_apart(box):
    taken = []
    ended = await box.run("echo out; echo err >&2", timeout=60, stdout=taken.append)
    assert ("".join(taken), ended.output) == ("out\n", "err\n")


async def test_a_flood_is_logged_whole_and_only_its_end_is_kept(box):
    logged = []
    command = "head -c 3000000 /dev/zero; printf '\\377end'"
    ended = await box.run(command, timeout=60, stdin=b"unread" * 500_000, log=logged.append)
    assert sum(map(len, logged)) == 3_000_004
    assert ended.output.endswith("\ufffdend") and len(ended.output) <= 64 * 1024


async def test_statuses_are_a_shells(box):
    assert (await box.run("kill -9 $$", timeout=60)).status == 137
    assert (await box.run(["no-such-program"], timeout=60)).status == 127


async def test_a_spawned_command_can_be_talked_with(box):
    async with box.spawn('read word; echo "got $word"; exit 4') as peer:
        peer.stdin.write(b"this\n")
        assert await peer.stdout.readline() == b"got this\n"
        assert await peer.wait() == 4


@LINUX
async def test_what_a_finished_command_leaves_behind_is_killed(box, marker):
    running = asyncio.create_task(
        output(box, f"{strays(marker)} until test -e go; do sleep 0.02; done")
    )
    await until(lambda: len(alive(marker)) == 3)
    (box.tree / "go").touch()
    await running
    assert not alive(marker)


@LINUX
async def test_running_out_of_time_kills_even_descendants_that_ignore_sigterm(box, marker):
    ended = await box.run(f"trap '' TERM; {strays(marker)} wait", timeout=1)
    assert ended.status is None
    assert not alive(marker)


@LINUX
async def test_cancelling_lets_the_command_tidy_up_and_returns_when_all_is_gone(box, marker):
    command = f"trap 'touch tidied; exit' TERM; {strays(marker)} wait"
    running = asyncio.create_task(box.run(command, timeout=None))
    await until(lambda: len(alive(marker)) == 3)
    running.cancel()
    with pytest.raises(asyncio.CancelledError):
        await running
    assert not alive(marker)
    assert (box.tree / "tidied").exists()


@LINUX
async def test_descendants_die_with_a_service_that_is_killed(box, mode, marker):
    mirror = box.tree.parents[2] / "mirror.git"
    arguments = (mode, mirror, box.tree, f"{strays(marker)} wait")
    service = await asyncio.create_subprocess_exec(sys.executable, "-c", SERVICE, *arguments)
    try:
        await until(lambda: len(alive(marker)) == 3)
    finally:
        service.kill()
        await service.wait()
    await until(lambda: not alive(marker))


async def test_an_error_in_the_log_ends_the_command_and_is_passed_on(box, marker):
    def refuse(text):
        raise LookupError(text)

    with pytest.raises(LookupError, match="hello"):
        await box.run(f"echo hello; sleep {marker}", timeout=None, log=refuse)
    assert not alive(marker)


async def test_a_sandbox_that_fails_to_start_is_not_taken_for_a_failed_command():
    broken = ["sh", "-c", "echo no namespaces >&2; exit 1"]
    with pytest.raises(StartError, match="no namespaces"):
        await process.run(Launch(["true"], Path("/"), os.environ, broken), timeout=60)


@LINUX
async def test_runs_leave_no_descriptor_open(box):
    await output(box, "true")
    before = len(list(Path("/proc/self/fd").iterdir()))
    await asyncio.gather(*(output(box, "true") for _ in range(4)))
    assert len(list(Path("/proc/self/fd").iterdir())) <= before
