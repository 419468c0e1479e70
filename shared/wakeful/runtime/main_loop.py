"""Runs a service's process: its start-up, its repeating loops and its shutdown."""

import asyncio
import json
import os
import resource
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
from wakeful.foundation.secrets import known_secrets
from wakeful.runtime.bus.connection import BusUnavailableError
from wakeful.runtime.health_server import HealthServer
from wakeful.runtime.telemetry import logs, metrics
from wakeful.settings.environment import Environment, read_environment

LoopStep = Callable[[], Awaitable[object]]
Serve = Callable[[Environment], Coroutine[Any, Any, None]]

_OPEN_FILES = 10240
"""The most that macOS gives. Its default of 256 is too few for 32 rounds and their proxies."""

log = structlog.get_logger()


def run(name: str, serve: Serve) -> None:
    """Migrate the database, then run `serve` until a signal cancels it. It may then clean up."""
    logs.configure(name, on_error=metrics.ERRORS.inc)
    allow_enough_open_files()
    try:
        asyncio.run(_run_until_stopped(name, read_environment(), serve))
    except (WakefulError, OSError) as error:
        log.critical("cannot start", cause=str(error))
        sys.exit(2)


def allow_enough_open_files() -> None:
    """Raise a low limit on open files, as far as the system allows."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < _OPEN_FILES:
        wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(_OPEN_FILES, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


@asynccontextmanager
async def repeating(*loops: tuple[LoopStep, float]) -> AsyncIterator[None]:
    """Run loops for the length of the block. Each is a step and the seconds between its runs."""
    running = [asyncio.create_task(_repeat(step, pause)) for step, pause in loops]
    try:
        yield
    finally:
        # Cancel repeatedly: a library can swallow a cancellation that arrives just as a wait ends.
        while running := [loop for loop in running if loop.cancel()]:
            await asyncio.wait(running, timeout=0.5)


async def _repeat(step: LoopStep, pause: float) -> None:
    """Run the step for ever, backing off after errors. Each cause of an outage is logged once."""
    backoff = 0.0
    logged_causes: set[str] = set()
    while True:
        try:
            await step()
            if backoff:
                log.info("recovered")
            backoff = 0
            logged_causes.clear()
        except (DatabaseUnavailableError, BusUnavailableError) as error:
            if str(error) not in logged_causes:
                logged_causes.add(str(error))
                log.warning("server unavailable", kind=type(error).__name__, cause=str(error))
            backoff = min(2 * backoff or 0.05, 1)
        except Exception:
            log.exception("step failed")
            backoff = min(2 * backoff or 0.5, 30)
        await asyncio.sleep(backoff or pause)


async def _run_until_stopped(name: str, environment: Environment, serve: Serve) -> None:
    """Run the service until SIGTERM or SIGINT.

    Under the launcher, it also stops when standard input closes. Until then, each line of that
    input is a JSON object with new values for environment variables.
    """

    async def migrate_and_serve() -> None:
        await _migrate_when_reachable(name, environment)
        log.info("started", pid=os.getpid())
        await serve(environment)

    service = asyncio.create_task(migrate_and_serve())
    loop = asyncio.get_running_loop()
    partial_line = bytearray()

    def stop() -> None:
        if environment.supervised:
            loop.remove_reader(0)
        if not service.cancelling():
            service.cancel()

    def read_stdin() -> None:
        if not (received := os.read(0, 65_536)):
            stop()
        *lines, partial_line[:] = (partial_line + received).split(b"\n")
        for line in lines:
            _update_variables(json.loads(line))

    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, stop)
    if environment.supervised:
        loop.add_reader(0, read_stdin)
    with suppress(asyncio.CancelledError):
        await service
    log.info("stopped")


def _update_variables(changes: dict[str, str]) -> None:
    """Apply the variables of a later command, so that no round has to stop for a restart."""
    known_secrets.add_variables(changes)
    os.environ.update(changes)
    log.info("variables changed", names=" ".join(changes))


async def _migrate_when_reachable(name: str, environment: Environment) -> None:
    is_waiting = False
    async with AsyncExitStack() as stack:
        while True:
            try:
                await migrate(environment.database_url)
                return
            except ValueError as error:
                raise WakefulError(f"WAKEFUL_DATABASE_URL cannot be used: {error}") from error
            except (OSError, asyncpg.PostgresError, asyncpg.InterfaceError) as error:
                if not is_waiting:
                    log.warning("waiting for Postgres", cause=str(error))
                    # Answer health checks while waiting, because a restart would not help.
                    await stack.enter_async_context(HealthServer(name, environment).serving())
                is_waiting = True
                await asyncio.sleep(0.1)
