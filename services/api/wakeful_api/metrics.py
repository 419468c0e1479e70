"""Collects the whole deployment's metrics from Postgres and JetStream, at each scrape."""

import asyncio
from itertools import product
from typing import get_args

from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily

from wakeful.db.connection import Connection, Database, DatabaseUnavailableError
from wakeful.domain.model import AgentState, Status
from wakeful.runtime.telemetry.metrics import exposition, gauge, gauges
from wakeful_api.bus_status import inspect_jetstream
from wakeful_api.queries.metrics import count_by_state, measure_projects, measure_total

TIMEOUT_SECONDS = 4
"""This is well within the 10 s that Prometheus waits by default."""

_AGENT_STATES = [state.__struct_config__.tag for state in get_args(AgentState)]
_STATE_COUNTS = (("tasks", "status", get_args(Status)), ("agents", "state", _AGENT_STATES))
_TOTAL_GAUGES = {
    "outbox_depth": "Outbox rows that wait for the drain.",
    "outbox_age_seconds": "How long the oldest outbox row has waited.",
    "set_aside_messages": "Messages that could not be handled.",
    "expired_leases": "Rounds, reviews and landings whose lease has expired and is not taken over.",
}
_PROJECT_GAUGES = {
    "project_paused": "Whether the project is paused.",
    "landing_stalled": "Whether work that passed cannot land.",
    "waiting_approvals": "Commits that wait for a person.",
    "failed_notifications": "Notifications of the last day that could not be sent.",
    "daily_spend_dollars": "What was spent in the last 24 hours, prepaid costs included.",
}


async def scrape(database: Database, nats_url: str) -> bytes:
    """Return the metrics in Prometheus's text format.

    The metrics of a server that is down are left out, because zeros would look healthy.
    """
    state, bus = await asyncio.gather(_scrape_postgres(database), _scrape_jetstream(nats_url))
    return exposition("api", [*state, *bus], postgres=bool(state), nats=bool(bus))


async def _scrape_postgres(database: Database) -> list[Metric]:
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
    spend = CounterMetricFamily("wakeful_spend_dollars", "All that was spent.", labels=["project"])
    spent = await measure_projects(db, "spend_dollars")
    for labels, dollars in spent.items():
        spend.add_metric(labels, dollars)
    families: list[Metric] = []
    for table, column, states in _STATE_COUNTS:
        zeros = {(*project, state): 0.0 for project, state in product(spent, states)}
        counts = zeros | await count_by_state(db, table, column)
        meaning = f"The {table} in each {column}."
        families.append(gauges(table, meaning, ["project", column], counts))
    families.append(spend)
    for name, meaning in _PROJECT_GAUGES.items():
        families.append(gauges(name, meaning, ["project"], await measure_projects(db, name)))
    for name, meaning in _TOTAL_GAUGES.items():
        families.append(gauge(name, meaning, await measure_total(db, name)))
    return families


async def _scrape_jetstream(url: str) -> list[Metric]:
    try:
        async with asyncio.timeout(TIMEOUT_SECONDS):
            error, _, consumers = await inspect_jetstream(url, subjects=False)
    except TimeoutError:
        return []
    if error is not None:
        return []
    # Consumers of the event stream belong to other programs, so they are left out.
    ours = [consumer for consumer in consumers if consumer.stream != "wakeful-events"]
    return [
        gauges(
            "consumer_lag",
            "Messages that no replica has been given yet.",
            ["consumer"],
            {(c.name,): c.lag for c in ours},
        ),
        gauges(
            "consumer_unacknowledged",
            "Messages that are being handled, or that wait for a replica with room.",
            ["consumer"],
            {(c.name,): c.unacknowledged for c in ours},
        ),
    ]
