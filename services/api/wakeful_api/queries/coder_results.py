"""Adds up the rounds, outcomes and costs of each of a project's coders."""

from uuid import UUID

from wakeful.db.connection import Connection
from wakeful.schemas.response_bodies import CoderView

# A round that failed at once never heard which model it had, so it takes that of the others.
_RESULTS = """
    SELECT coder, model, count(*) AS rounds, count(DISTINCT task) AS tasks,
           count(*) FILTER (WHERE is_last AND (
               status IN ('done', 'approved') OR stage IN ('queued', 'landing'))) AS passed,
           count(*) FILTER (WHERE is_last AND status = 'blocked') AS blocked,
           count(*) FILTER (WHERE ending IN ('outage', 'unavailable')) AS outages,
           sum(micros)::bigint AS cost_micros, coalesce(sum(prepaid), 0)::bigint AS prepaid_micros,
           count(*) FILTER (WHERE micros IS NULL AND ending IS NOT NULL) AS unreported_rounds
    FROM (
        SELECT r.coder, coalesce(model, max(model) OVER (PARTITION BY provider)) AS model,
               r.task, r.started_at, ending, status, stage, number = t.rounds AS is_last, spent.*
        FROM tasks t JOIN rounds r ON r.task = t.id, LATERAL (
            SELECT sum(micros) AS micros, sum(micros - paid) AS prepaid
            FROM costs WHERE id = r.id) spent
        WHERE t.project = $1 AND r.coder IS NOT NULL) each_round
    GROUP BY coder, model ORDER BY min(started_at), coder, model"""


async def list_coder_views(db: Connection, project: UUID) -> list[CoderView]:
    """Return each coder and model that has had a round, in the order of their first rounds."""
    return [CoderView(**row) for row in await db.fetch(_RESULTS, project)]
