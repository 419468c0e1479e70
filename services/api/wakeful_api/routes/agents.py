"""Routes that list, rearm and add agents."""

from litestar import Response, get, post
from litestar.params import FromPath

from wakeful.db import agents, outages
from wakeful.domain.transitions import user_actions
from wakeful.foundation.errors import NotFoundError
from wakeful.foundation.text import quote
from wakeful.importer import agent_pool
from wakeful.schemas.response_bodies import AgentView
from wakeful_api.backend import BackendDep
from wakeful_api.queries.projects import list_agent_views
from wakeful_api.routes.paging import PageDep


@get("/{project:str}/agents")
async def list_agents(
    backend: BackendDep, project: FromPath[str], page: PageDep
) -> Response[list[AgentView]]:
    """List the project's agents, by module."""
    async with backend.read(project) as (db, loaded):
        return page.respond((await list_agent_views(db, loaded))[page.after :][: page.limit])


@post("/{project:str}/agents/{agent:str}/rearm", status_code=200)
async def rearm_agent(
    backend: BackendDep, project: FromPath[str], agent: FromPath[str]
) -> AgentView:
    """Let a tripped agent claim tasks again."""
    async with backend.change(project) as tx:
        locked = await agents.lock(tx.db, tx.project.id, agent)
        if locked is None:
            raise NotFoundError(f"There is no agent {quote(agent)}.")
        await tx.apply(user_actions.rearm(locked))
        await outages.forget_lasting(tx.db, tx.project.id)
        return (await list_agent_views(tx.db, tx.project, agent))[0]


@post("/{project:str}/modules/{module:str}/parallelize")
async def parallelize_module(
    backend: BackendDep, project: FromPath[str], module: FromPath[str]
) -> AgentView:
    """Add an agent to a module, with the same limits as the module's first agent."""
    async with backend.change(project) as tx:
        name = await agent_pool.parallelize(tx, module)
        return (await list_agent_views(tx.db, tx.project, name))[0]
