"""The route that records what planning costs. The plan itself is a file of the user's."""

from uuid import UUID

from litestar import put
from litestar.params import FromPath, JSONBody

from wakeful.foundation.errors import ConflictError
from wakeful.schemas.request_bodies import PlanningCost
from wakeful_api.backend import BackendDep
from wakeful_api.queries.planning import save_planning_cost


@put("/{project:str}/planning-costs/{id:uuid}", status_code=204)
async def record_planning_cost(
    backend: BackendDep, project: FromPath[str], id: FromPath[UUID], data: JSONBody[PlanningCost]
) -> None:
    """Record what one run of a coder has cost so far in planning, for the daily budget.

    The caller chooses the id. Sending it again can only raise the amount.
    """
    async with backend.change(project, failpoint="planning_cost") as tx:
        if not await save_planning_cost(tx.db, tx.project.id, id, data):
            raise ConflictError("Another cost has this id.")
