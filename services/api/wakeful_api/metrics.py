"""The metrics of the whole deployment, read from Postgres and JetStream at each scrape."""

import asyncio
from collections.abc import Iterable
from itertools import product
from typing import get_args

from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily

from wakeful.db.connection import Connection, Database, DatabaseUnavailableError
from wakeful.domain.model import AgentState, Status
from wakeful.runtime.telemetry.metrics import exposition, gauge, gauges
from wakeful_api.queries.bus import ask_jetstream

TIMEOUT_SECONDS = 4
"""Well within the 10 s that Prometheus waits by default."""

_AGENT_STATES = [state.__struct_config__.tag for state in get_args(AgentState)]
_TOTALS = {
    "outbox_depth": ("Rows that wait for the drain.", "SELECT count(*) FROM outbox"),
    "outbox_age_seconds": (
        "How long the oldest of them has waited.",
        "SELECT extract(epoch FROM clock_timestamp() - min(at)) FROM outbox",
    ),
    "set_aside_messages": ("Messages that could not be handled.", "SELECT count(*) FROM set_aside"),
    "expired_leases": (
        "Rounds, reviews and landings whose holder is silent, and that nobody has rescued.",
        "SELECT count(*) FROM leases WHERE expires_at < now()",
    ),
}
_BY_PROJECT = {
    "project_paused": ("Whether the project is paused.", "SELECT (p.paused IS NOT NULL)::int"),
    "landing_stalled": (
        "Whether work that passed cannot land.",
        "SELECT (p.landing_waits IS NOT NULL)::int",
    ),
    "waiting_approvals": (
        "Commits that wait for a person.",
        "SELECT count(*) FROM approvals WHERE project = p.id AND status = 'waiting'",
    ),
    "failed_notifications": (
        "Notifications of the last day that could not be sent.",
        "SELECT count(*) FROM notifications WHERE project = p.id AND failed",
    ),
    "daily_spend_dollars": (
        "What was spent in the last 24 hours, prepaid costs included.",
        """SELECT sum(micros) / 1e6 FROM costs
           WHERE project = p.id AND at > now() - interval '24 hours'""",
    ),
}


async def scrape(database: Database, nats_url: str) -> bytes:
    """The readings of a server that is away are left out, since zeros would look healthy."""
    state, bus = await asyncio.gather(_from_postgres(database), _from_jetstream(nats_url))
    return exposition("api", [*state, *bus], postgres=bool(state), nats=bool(bus))


async def _from_postgres(database: Database) -> list[Metric]:
    try:
        async with (
            asyncio.timeout(TIMEOUT_SECONDS),
            database.connection() as db,
            db.transaction(isolation="repeatable_read", readonly=True),
        ):
            return await _read_state(db)
    except (DatabaseUnavailableError, TimeoutError):
        return []


async def _read_state(db: Connection) -> list[Metric]:
    async def by_project(query: str) -> dict[tuple[str, ...], float]:
        rows = await db.fetch(f"SELECT name, ({query}) FROM projects p ORDER BY name")
        return {(name,): float(value or 0) for name, value in rows}

    spend = CounterMetricFamily("wakeful_spend_dollars", "All that was spent.", labels=["project"])
    spent = await by_project("SELECT sum(micros) / 1e6 FROM costs WHERE project = p.id")
    for names, dollars in spent.items():
        spend.add_metric(names, dollars)

    async def counted(table: str, column: str, states: Iterable[str]) -> Metric:
        rows = await db.fetch(
            f"""SELECT p.name, t.{column}, count(*) FROM {table} t
                JOIN projects p ON p.id = t.project GROUP BY 1, 2"""
        )
        counts: dict[tuple[str, ...], float] = {
            (*project, state): 0 for project, state in product(spent, states)
        }
        counts |= {(project, state): count for project, state, count in rows}
        return gauges(table, f"The {table} in each {column}.", ["project", column], counts)

    families = [
        await counted("tasks", "status", get_args(Status)),
        await counted("agents", "state", _AGENT_STATES),
        spend,
    ]
    for name, (meaning, query) in _BY_PROJECT.items():
        families.append(gauges(name, meaning, ["project"], await by_project(query)))
    for name, (meaning, query) in _TOTALS.items():
        families.append(gauge(name, meaning, float(await db.fetchval(query) or 0)))
    return families


async def _from_jetstream(url: str) -> list[Metric]:
    try:
        async with asyncio.timeout(TIMEOUT_SECONDS):
            error, _, consumers = await ask_jetstream(url, subjects=False)
    except TimeoutError:
        return []
    if error is not None:
        return []
    # The consumers of the events are other programs'.
    found = [consumer for consumer in consumers if consumer.stream != "wakeful-events"]
    return [
        gauges(
            "consumer_lag",
            "Messages that no replica has been given yet.",
            ["consumer"],
            {(c.name,): c.lag for c in found},
        ),
        gauges(
            "consumer_unacknowledged",
            "Messages that are being handled, or that wait for a replica with room.",
            ["consumer"],
            {(c.name,): c.unacknowledged for c in found},
        ),
    ]
