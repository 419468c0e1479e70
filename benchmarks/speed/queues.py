"""The peers: two Postgres job queues, each with a worker process and a job that does nothing.

Run as `python -m benchmarks.speed.queues NAME URL COUNT`, this is the worker. It prints when each
job started, once it has done COUNT.
"""

import asyncio
import json
import sys
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

import asyncpg
import procrastinate
import uvloop
from pgqueuer import PgQueuer
from pgqueuer.db import AsyncpgDriver
from pgqueuer.queries import Queries

AT_ONCE = 32
"""Jobs that a worker may run at once, as an engine does rounds."""
PAUSE_SECONDS = 0.02


class Procrastinate:
    name = "Procrastinate"

    def __init__(self, url: str, started: Callable[[], None] = lambda: None) -> None:
        connector = procrastinate.PsycopgConnector(conninfo=url, min_size=4, max_size=AT_ONCE)
        self._app = procrastinate.App(connector=connector)

        @self._app.task(name="nothing")
        async def nothing() -> None:
            started()

        self._task = nothing

    @asynccontextmanager
    async def installed(self) -> AsyncIterator[None]:
        async with self._app.open_async():
            await self._app.schema_manager.apply_schema_async()
            yield

    async def enqueue(self, count: int) -> None:
        await self._task.batch_defer_async(*[{}] * count)

    async def work(self) -> None:
        async with self._app.open_async():
            await self._app.run_worker_async(concurrency=AT_ONCE)


class Pgqueuer:
    name = "pgqueuer"

    def __init__(self, url: str, started: Callable[[], None] = lambda: None) -> None:
        self._url, self._started = url, started

    @asynccontextmanager
    async def installed(self) -> AsyncIterator[None]:
        connection = await asyncpg.connect(self._url)
        self._queries = Queries(AsyncpgDriver(connection))
        await self._queries.install()
        yield
        await connection.close()

    async def enqueue(self, count: int) -> None:
        await self._queries.enqueue(["nothing"] * count, [None] * count, [0] * count)

    async def work(self) -> None:
        queuer = PgQueuer(AsyncpgDriver(await asyncpg.connect(self._url)))

        @queuer.entrypoint("nothing")
        async def nothing(_: object) -> None:
            self._started()

        await queuer.run()


Queue = type[Procrastinate | Pgqueuer]
QUEUES: tuple[Queue, ...] = (Procrastinate, Pgqueuer)


async def delays(kind: Queue, server: str, count: int) -> list[float]:
    """Seconds from the call that enqueues a job to the job's first line, on an idle worker."""
    async with _database(server) as url:
        queue, sent = kind(url), []
        async with queue.installed():
            worker = await _start(kind, url, count)
            await asyncio.sleep(3)
            for _ in range(count):
                sent.append(time.time())
                await queue.enqueue(1)
                await asyncio.sleep(PAUSE_SECONDS)
            return [start - at for start, at in zip(await _starts(worker), sent, strict=True)]


async def jobs_a_second(kind: Queue, server: str, waiting: int, count: int) -> float:
    async with _database(server) as url:
        queue = kind(url)
        async with queue.installed():
            for _ in range(waiting // 1000):
                await queue.enqueue(1000)
        await _execute(url, "ANALYZE")
        starts = await _starts(await _start(kind, url, count))
        return (count - 1) / (starts[-1] - starts[0])


@asynccontextmanager
async def _database(server: str) -> AsyncIterator[str]:
    await _execute(server, "CREATE DATABASE peer")
    yield f"{server.rpartition('/')[0]}/peer"
    await _execute(server, "DROP DATABASE peer (FORCE)")


async def _execute(url: str, statement: str) -> None:
    connection = await asyncpg.connect(url)
    await connection.execute(statement)
    await connection.close()


async def _start(kind: Queue, url: str, count: int) -> asyncio.subprocess.Process:
    arguments = ("-m", "benchmarks.speed.queues", kind.name, url, str(count))
    return await asyncio.create_subprocess_exec(
        sys.executable, *arguments, stdout=asyncio.subprocess.PIPE, limit=2**24
    )


async def _starts(worker: asyncio.subprocess.Process) -> list[float]:
    try:
        return json.loads(await asyncio.wait_for(worker.stdout.readline(), 300))
    finally:
        with suppress(ProcessLookupError):
            worker.kill()
        await worker.wait()


def _work(name: str, url: str, count: int) -> None:
    starts: list[float] = []

    def started() -> None:
        starts.append(time.time())
        if len(starts) == count:
            print(json.dumps(starts), flush=True)

    (kind,) = (kind for kind in QUEUES if kind.name == name)
    # Each runs on the event loop that its own command line would give it.
    (uvloop.run if kind is Pgqueuer else asyncio.run)(kind(url, started).work())


if __name__ == "__main__":
    from benchmarks.speed import queues  # Procrastinate objects to an app made in __main__.

    queues._work(sys.argv[1], sys.argv[2], int(sys.argv[3]))
