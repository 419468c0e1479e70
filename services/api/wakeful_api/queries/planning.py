"""Writes the cost of planning to the `costs` table."""

from uuid import UUID

from wakeful.db.connection import Connection
from wakeful.schemas.request_bodies import PlanningCost


async def save_planning_cost(db: Connection, project: UUID, id: UUID, cost: PlanningCost) -> bool:
    """Store the cost, or raise its amount. Return False if the id is that of another cost."""
    query = """INSERT INTO costs (id, project, micros, prepaid, extra, planning)
               VALUES ($1, $2, $3, $4, $5, true)
               ON CONFLICT (id) DO UPDATE
               SET micros = greatest(costs.micros, excluded.micros),
                   extra = greatest(costs.extra, excluded.extra), at = now()
               WHERE costs.planning AND costs.project = $2 RETURNING true"""
    amounts = (cost.cost_micros, cost.prepaid, cost.extra_micros)
    return bool(await db.fetchval(query, id, project, *amounts))
