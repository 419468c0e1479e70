"""The steps of the checks that are under way. They are kept with a job's lease, and end with it."""

from collections.abc import Sequence
from uuid import UUID

import msgspec

from wakeful.db.connection import Connection
from wakeful.domain.gate_results import GateActivity, GateStep, storable_copy


async def save(db: Connection, token: UUID, steps: Sequence[GateStep]) -> None:
    query = "UPDATE leases SET steps = $2 WHERE token = $1"
    await db.execute(query, token, list(map(storable_copy, steps)) or None)


async def list_activities(db: Connection, project: UUID) -> list[GateActivity]:
    rows = await db.fetch(
        """SELECT (SELECT key FROM tasks WHERE id = subject AND kind = 'review') AS task, steps
           FROM leases
           WHERE project = $1 AND kind IN ('review', 'landing')
             AND steps IS NOT NULL AND expires_at > now()
           ORDER BY subject""",
        project,
    )
    return msgspec.convert(list(map(dict, rows)), list[GateActivity])
