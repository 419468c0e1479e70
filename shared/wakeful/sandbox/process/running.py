"""Starts a command under the reaper, carries its input and output, and waits for it to end."""

import asyncio
import codecs
import os
import signal
import socket
import subprocess
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import IO

from msgspec import Struct

from wakeful.foundation.errors import WakefulError
from wakeful.foundation.text import duration
from wakeful.sandbox.process import reaper
from wakeful.sandbox.process.limits import CommandLimits

MAX_OUTPUT_BYTES = 64 * 1024
MAX_LINE_BYTES = 64 * 1024 * 1024
REAPER_COMMAND = (sys.executable, "-I", "-S", reaper.__file__)

Sink = Callable[[str], None]
"""A function that receives a command's output, piece by piece."""


class StartError(WakefulError):
    """The reaper never started, so nothing can be concluded about the command."""

    def __init__(self, launch: "Launch", cause: str) -> None:
        super().__init__(f"Could not start {launch.arguments[0]}: {cause}")
        self.cause = cause


class Exit(Struct, frozen=True):
    """How a command ended."""

    status: int | None
    """The exit status, or None if it was stopped. Death by a signal is 128 plus its number."""
    output: str
    """The last 64 KiB of standard output and standard error."""
    limit: str | None = None
    """The limit that stopped it, as in "used more than 4 GB of memory". None after a timeout."""


def describe_ending(status: int | None, limit: str | None, test_timeout: float | None) -> str:
    """Say how setup, a test or a check ended, in words that follow its name."""
    if status is not None:
        return f"exited with status {status}"
    return limit or f"ran out of time after {duration(test_timeout or 0)} (test_timeout)"


class Launch(Struct, frozen=True):
    """A command, and everything that is needed to start it."""

    arguments: Sequence[str]
    cwd: Path
    variables: Mapping[str, str]
    reaper_command: Sequence[str] = REAPER_COMMAND
    """The command line that starts the reaper. It may begin with bubblewrap."""
    limits: CommandLimits | None = None
    descriptors: Sequence[int] = ()
    """The file descriptors that the command inherits."""


class Peer(Struct, frozen=True):
    """A running command that the caller talks to over its standard input and output."""

    stdin: asyncio.StreamWriter
    stdout: asyncio.StreamReader
    wait: Callable[[], Awaitable[int]]
    """Wait until the command and all its descendants have ended, and return its exit status."""


async def run(
    launch: Launch,
    *,
    timeout: float | None,
    stdin: bytes = b"",
    log: Sink | None = None,
    stdout: Sink | None = None,
) -> Exit:
    """Run a command until it exits, times out or passes a limit.

    `log` receives all output as it arrives. If `stdout` is given, standard output goes only there.
    An exception from either function ends the command and is raised here.
    """
    kept = bytearray()

    def keep(text: str) -> None:
        kept.extend(text.encode())
        del kept[:-MAX_OUTPUT_BYTES]
        if log:
            log(text)

    status = None
    async with _start_process(launch, merged=stdout is None) as process:
        process.forward(process.stdout, stdout or keep)
        if process.stderr:
            process.forward(process.stderr, keep)
        writer = await process.writer()
        writer.write(stdin)
        writer.close()
        if (await asyncio.wait([process.ended], timeout=timeout))[0]:
            status = process.ended.result()
    output = kept.decode(errors="ignore")
    if process.limit:
        return Exit(None, output, process.limit)
    if status is not None and not process.reaper_started:
        raise StartError(launch, output.strip() or f"exit status {status}")
    return Exit(status, output)


@asynccontextmanager
async def spawn(launch: Launch, *, log: Sink | None = None) -> AsyncIterator[Peer]:
    """Keep a command running for the length of the block. Its standard error goes to `log`."""
    async with _start_process(launch, merged=False) as process:
        if process.stderr:
            process.forward(process.stderr, log or (lambda _: None))
        yield Peer(await process.writer(), await process.reader(), process.wait)


@asynccontextmanager
async def _start_process(launch: Launch, *, merged: bool) -> AsyncIterator["_Process"]:
    with ExitStack() as cleanup:
        process = _Process(launch, merged, cleanup)
        try:
            yield process
        finally:
            await process.end()
    if process.failure:
        raise process.failure


class _Process:
    """A running reaper and its pipes.

    An asyncio subprocess will not do: it waits for the pipes to close, and it kills the reaper when
    it is cancelled.
    """

    def __init__(self, launch: Launch, merged: bool, cleanup: ExitStack) -> None:
        self._loop = asyncio.get_running_loop()
        self._cleanup = cleanup
        self._lifeline, reaper_end = socket.socketpair()
        cleanup.enter_context(self._lifeline).setblocking(False)
        self._limits = limits = launch.limits
        maximums = (limits.max_bytes, limits.max_threads) if limits else (0, 0)
        with reaper_end:
            options = map(str, (reaper_end.fileno(), *maximums))
            try:
                self._reaper = subprocess.Popen(
                    [*launch.reaper_command, *options, *launch.arguments],
                    cwd=launch.cwd,
                    env=launch.variables,
                    bufsize=0,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT if merged else subprocess.PIPE,
                    pass_fds=[reaper_end.fileno(), *launch.descriptors],
                    start_new_session=True,
                )
            except (OSError, ValueError) as error:
                raise StartError(launch, str(error)) from error
        assert self._reaper.stdin and self._reaper.stdout
        self.stdin, self.stdout = self._reaper.stdin, self._reaper.stdout
        self.stderr = self._reaper.stderr
        for pipe in filter(None, (self.stdin, self.stdout, self.stderr)):
            cleanup.enter_context(pipe)
        self.failure: Exception | None = None
        self.reaper_started = False
        self.limit: str | None = None
        self.ended = self._loop.create_task(self._wait_for_exit())
        if limits and limits.checkout_limit:
            cleanup.callback(self._loop.create_task(self._stop_when_too_large(limits)).cancel)

    async def wait(self) -> int:
        return await asyncio.shield(self.ended)

    async def end(self) -> None:
        """End the command, and wait even if cancelled, because the caller next reads its files."""
        self._stop()
        cancelled = None
        kill_timer = self._loop.call_later(reaper.GRACE_SECONDS + 8, self._reaper.kill)
        while not self.ended.done():
            try:
                await self.wait()
            except asyncio.CancelledError as error:
                cancelled = error
        kill_timer.cancel()
        if cancelled:
            raise cancelled

    def forward(self, pipe: IO[bytes], sink: Sink) -> None:
        """Pass the pipe's text to `sink` as it arrives. If `sink` raises, stop the command."""
        decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        descriptor = pipe.fileno()

        def deliver(data: bytes) -> None:
            if not self.failure and (text := decoder.decode(data, final=not data)):
                try:
                    sink(text)
                except Exception as error:
                    self.failure = error
                    self._stop()

        def read() -> None:
            with suppress(BlockingIOError):
                data = os.read(descriptor, 1024 * 1024)
                deliver(data)
                if not data:
                    self._loop.remove_reader(descriptor)

        def finish() -> None:
            # One read empties a pipe. Do not wait for its end: another process may hold it open.
            read()
            deliver(b"")
            self._loop.remove_reader(descriptor)

        os.set_blocking(descriptor, False)
        self._loop.add_reader(descriptor, read)
        self._cleanup.callback(finish)

    async def writer(self) -> asyncio.StreamWriter:
        protocol = asyncio.StreamReaderProtocol(asyncio.StreamReader())
        transport, _ = await self._loop.connect_write_pipe(lambda: protocol, self.stdin)

        def drop_unread() -> None:
            if transport.get_write_buffer_size() or not transport.is_closing():
                transport.abort()

        self._cleanup.callback(drop_unread)
        return asyncio.StreamWriter(transport, protocol, None, self._loop)

    async def reader(self) -> asyncio.StreamReader:
        reader = asyncio.StreamReader(MAX_LINE_BYTES)
        protocol = asyncio.StreamReaderProtocol(reader)
        transport, _ = await self._loop.connect_read_pipe(lambda: protocol, self.stdout)
        self._cleanup.callback(transport.close)
        return reader

    def _stop(self) -> None:
        """Close the lifeline, which tells the reaper to end the command."""
        with suppress(OSError):
            self._lifeline.shutdown(socket.SHUT_WR)
        # A suspended reaper would not notice that the lifeline has closed.
        self._reaper.send_signal(signal.SIGCONT)

    async def _stop_when_too_large(self, limits: CommandLimits) -> None:
        self._stop_at(await limits.until_too_large(self._reaper.pid), limits)

    def _stop_at(self, limit: str, limits: CommandLimits) -> None:
        self.limit = limit
        limits.on_reached(limit)
        self._stop()

    async def _wait_for_exit(self) -> int:
        """Wait for the reaper to exit, noting what it reports, and return the status."""
        while report := await self._loop.sock_recv(self._lifeline, 1):
            self.reaper_started = True
            if report != reaper.STARTED and (limits := self._limits):
                is_memory = report == reaper.OUT_OF_MEMORY
                limit = limits.explain_memory() if is_memory else limits.explain_processes()
                self._stop_at(limit, limits)
        while (code := self._reaper.poll()) is None:
            await asyncio.sleep(0.001)
        if code < 0:
            # Something killed the reaper. The processes still in its session can be found.
            left = reaper.find_descendants(self._reaper.pid, set())
            reaper.send_signal(signal.SIGKILL, set(left))
        return reaper.shell_status(code)
