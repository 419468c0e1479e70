"""Creates the `TaskSource` that a source's name stands for."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from wakeful.domain.model import Project
from wakeful.foundation.errors import InvalidError
from wakeful.sources import TaskSource
from wakeful.sources.forge_issues import ForgeIssues
from wakeful.sources.jira import Jira
from wakeful.sources.linear import Linear
from wakeful_gates.delivery.forge.clients import ForgeClients


@asynccontextmanager
async def open_source(
    project: Project, forges: ForgeClients, name: str
) -> AsyncIterator[TaskSource]:
    kind, _, query = name.partition(":")
    source: TaskSource
    if kind == "linear":
        source = Linear(query, project.settings)
    elif kind == "jira":
        source = Jira(query, project.settings)
    elif project.forge:
        forge, closes = await forges.get(project), project.settings.opens_pull_requests
        source = ForgeIssues(forge, project.forge.repository, query, closes=closes)
    else:
        raise InvalidError(f"{project.remote} is a folder, and has no issues.")
    try:
        yield source
    finally:
        await source.close()
