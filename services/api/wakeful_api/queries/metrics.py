"""Reads the values of the deployment's metrics. The keys below are the metrics' names."""

from wakeful.db.connection import Connection

_TOTALS = {
    "outbox_depth": "SELECT count(*) FROM outbox",
    "outbox_age_seconds": "SELECT extract(epoch FROM clock_timestamp() - min(at)) FROM outbox",
    "set_aside_messages": "SELECT count(*) FROM set_aside",
    "expired_leases": "SELECT count(*) FROM leases WHERE expires_at < now()",
}
_BY_PROJECT = {
    "spend_dollars": "SELECT sum(micros) / 1e6 FROM costs WHERE project = p.id",
    "project_paused": "SELECT (p.paused IS NOT NULL)::int",
    "landing_stalled": "SELECT (p.landing_waits IS NOT NULL)::int",
    "waiting_approvals": """SELECT count(*) FROM approvals
        WHERE project = p.id AND status = 'waiting'""",
    "failed_notifications": "SELECT count(*) FROM notifications WHERE project = p.id AND failed",
    "daily_spend_dollars": """SELECT sum(micros) / 1e6 FROM costs
        WHERE project = p.id AND at > now() - interval '24 hours'""",
}

MetricSamples = dict[tuple[str, ...], float]
"""A metric's values, by the values of its labels."""


async def measure_total(db: Connection, metric: str) -> float:
    return float(await db.fetchval(_TOTALS[metric]) or 0)


async def measure_projects(db: Connection, metric: str) -> MetricSamples:
    rows = await db.fetch(f"SELECT name, ({_BY_PROJECT[metric]}) FROM projects p ORDER BY name")
    return {(name,): float(value or 0) for name, value in rows}


async def count_by_state(db: Connection, table: str, column: str) -> MetricSamples:
    """Count a table's rows by project and by `column`. Both names go into the SQL as they are."""
    query = f"""SELECT p.name, t.{column}, count(*) FROM {table} t
                JOIN projects p ON p.id = t.project GROUP BY 1, 2"""
    return {(project, state): count for project, state, count in await db.fetch(query)}
