"""A service's process: start-up, repetition, back-off and shutdown."""

import asyncio
import json
import os
import signal
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any

import asyncpg
import structlog

from wakeful.db.connection import DatabaseUnavailableError
from wakeful.db.migrate import migrate
from wakeful.foundation.errors import WakefulError
from wakeful.runtime.bus.connection import BusUnavailableError
from wakeful.runtime.health_server import HealthServer
from wakeful.runtime.telemetry import logs, metrics
from wakeful.settings.environment import Environment, read_environment

Step = Callable[[], Awaitable[object]]

log = structlog.get_logger()


def run(name: str, serve: Callable[[Environment], Coroutine[Any, Any, None]]) -> None:
    """Run `serve` until a signal cancels it. It then has its `finally` blocks to tidy up in."""
    logs.configure(name, on_error=metrics.ERRORS.inc)
    try:
        asyncio.run(_until_stopped(name, read_environment(), serve))
    except (WakefulError, OSError) as error:
        log.critical("cannot start", cause=str(error))
        sys.exit(2)


@asynccontextmanager
async def repeating(*loops: tuple[Step, float]) -> AsyncIterator[None]:
    """Repeat each step, with its pause in between, for the length of the block."""
    running = [asyncio.create_task(_repeat(step, pause)) for step, pause in loops]
    try:
        yield
    finally:
        # A library can swallow a cancellation that meets the end of one of its own waits.
        while running := [loop for loop in running if loop.cancel()]:
            await asyncio.wait(running, timeout=0.5)


async def _repeat(step: Step, pause: float) -> None:
    delay = 0.0
    causes: set[str] = set()
    while True:
        try:
            await step()
            if delay:
                log.info("recovered")
            delay = 0
            causes.clear()
        except (DatabaseUnavailableError, BusUnavailableError) as error:
            if str(error) not in causes:
                causes.add(str(error))
                log.warning("server away", kind=type(error).__name__, cause=str(error))
            delay = min(2 * delay or 0.05, 1)
        except Exception:
            log.exception("step failed")
            delay = min(2 * delay or 0.5, 30)
        await asyncio.sleep(delay or pause)


async def _until_stopped(
    name: str, environment: Environment, serve: Callable[[Environment], Coroutine[Any, Any, None]]
) -> None:
    async def live() -> None:
        await _migrate_when_reachable(name, environment)
        log.info("started", pid=os.getpid())
        await serve(environment)

    service = asyncio.create_task(live())
    loop = asyncio.get_running_loop()
    unfinished = bytearray()

    def stop() -> None:
        if environment.supervised:
            loop.remove_reader(0)
        if not service.cancelling():
            service.cancel()

    def read_stdin() -> None:
        if not (received := os.read(0, 65_536)):
            stop()
        *lines, unfinished[:] = (unfinished + received).split(b"\n")
        for line in lines:
            _take_variables(json.loads(line))

    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, stop)
    if environment.supervised:
        loop.add_reader(0, read_stdin)
    with suppress(asyncio.CancelledError):
        await service
    log.info("stopped")


def _take_variables(changes: dict[str, str]) -> None:
    """The launcher passes on a later command's variables, so that no round need be stopped."""
    logs.redact.learn(changes)
    os.environ.update(changes)
    log.info("variables changed", names=" ".join(changes))


async def _migrate_when_reachable(name: str, environment: Environment) -> None:
    told = False
    async with AsyncExitStack() as meanwhile:
        while True:
            try:
                await migrate(environment.database_url)
                return
            except ValueError as error:
                raise WakefulError(f"WAKEFUL_DATABASE_URL cannot be used: {error}") from error
            except (OSError, asyncpg.PostgresError, asyncpg.InterfaceError) as error:
                if not told:
                    log.warning("waiting for Postgres", cause=str(error))
                    # A process that waits is alive, and a restart would not help it.
                    await meanwhile.enter_async_context(HealthServer(name, environment).answering())
                told = True
                await asyncio.sleep(0.1)
