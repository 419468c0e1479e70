"""Measures how soon an idle agent claims a task, and how many claims fit in a second."""

import asyncio
import statistics
import time
from collections.abc import Iterator
from pathlib import Path

import asyncpg

from benchmarks.speed import queues
from benchmarks.speed.harness import NO_GIT, Line, Project, flush_disk, repository, running
from wakeful.db import events

WARM_UP, SAMPLES = 20, 500
WAITING, FEW = 100_000, 1000
TURNS = 3


def wake(folder: Path) -> Iterator[Line]:
    def figures(delays: list[float]) -> tuple[float, float]:
        cuts = statistics.quantiles(delays[WARM_UP:], n=100)
        return 1000 * cuts[49], 1000 * cuts[98]

    with running(folder) as stack:
        project = Project(stack, repository(folder / "repository", 50), NO_GIT)
        project.post("activate")
        project.until_at_rest()
        flush_disk()
        ours = figures(asyncio.run(_delays(project, WARM_UP + SAMPLES)))
        stack.run_only([])
        peers = {
            kind.name: figures(
                asyncio.run(queues.delays(kind, stack.postgres.url, WARM_UP + SAMPLES))
            )
            for kind in queues.QUEUES
        }
    for index, name in enumerate(("median", "p99")):
        yield Line(
            f"task committed → claimed, {name}",
            f"{ours[index]:.1f} ms",
            ", ".join(f"{peer} {result[index]:.1f} ms" for peer, result in peers.items()),
            "no worse than Procrastinate",
            ours[index] <= peers["Procrastinate"][index],
        )


async def _delays(project: Project, count: int) -> list[float]:
    """Measure from the last statement before a task's commit to the claim's notification."""
    notified: list[float] = []
    listener = await asyncpg.connect(project.stack.postgres.url)
    await listener.add_listener(events.CHANNEL, lambda *_: notified.append(time.time()))
    query = """SELECT max(at) FILTER (WHERE type = 'task.created'),
                      max(at) FILTER (WHERE type = 'task.claimed'), bool_or(type = 'dev.idle')
               FROM (SELECT * FROM events WHERE project = $1 AND id > $2) new"""
    delays = []
    for number in range(count):
        last = await listener.fetchval("SELECT max(id) FROM events")
        await asyncio.sleep(queues.PAUSE_SECONDS)
        notified.clear()
        await asyncio.to_thread(project.post, "tasks", key=f"t{number}", title="Wake up")
        idle = False
        while not idle:
            await asyncio.sleep(queues.PAUSE_SECONDS)
            created, claimed, idle = await listener.fetchrow(query, project.id, last)
        # The first notification is the task's own, and the second its claim's.
        assert notified[1] > claimed.timestamp()
        delays.append(notified[1] - created.timestamp())
    await listener.close()
    return delays


def rate(folder: Path) -> Iterator[Line]:
    settings = NO_GIT | {"agents": queues.AT_ONCE}
    with running(folder / "few") as one, running(folder / "many") as other:
        small, large = (
            Project(stack, repository(stack.folder / "repository", 50), settings)
            for stack in (one, other)
        )
        large.add(WAITING)
        flush_disk()
        turns = []
        # The two take turns, and the first turn of each only warms it up.
        for _ in range(1 + TURNS):
            # Top up, so that FEW tasks wait on average and no turn runs out of them.
            small.add(FEW * 3 // 2 - len(one.sql("SELECT FROM tasks WHERE status = 'todo'")))
            turns.append([FEW / project.time("task.blocked", FEW) for project in (small, large)])
        few, many = (statistics.median(rates) for rates in zip(*turns[1:], strict=True))
        for stack in (one, other):
            stack.run_only([])

        def peer(kind: queues.Queue, waiting: int) -> float:
            count = min(waiting, TURNS * FEW)
            return asyncio.run(queues.jobs_a_second(kind, one.postgres.url, waiting, count))

        peers = {kind.name: peer(kind, WAITING) for kind in queues.QUEUES}
        unburdened = peer(queues.Procrastinate, FEW)
    measure = f"claim and finish, {WAITING:,} waiting"
    ratio = many / peers["Procrastinate"]
    yield Line(
        measure,
        f"{many:,.0f} a second, {ratio:.1f}×",
        ", ".join(f"{peer} {result:,.0f}" for peer, result in peers.items()),
        "2× Procrastinate",
        ratio >= 2,
    )
    yield Line(
        measure,
        f"{many:,.0f} a second, {many / few:.0%}",
        f"with {FEW:,} waiting: {few:,.0f}, Procrastinate {unburdened:,.0f}",
        "within 20%",
        many >= 0.8 * few,
    )
