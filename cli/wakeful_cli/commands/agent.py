"""`wakeful agent`: list, rearm and add agents."""

import click

from wakeful.foundation.errors import ConflictError
from wakeful.schemas.response_bodies import AgentView
from wakeful_cli.client.current_project import open_project
from wakeful_cli.client.project import suggest_name
from wakeful_cli.commands.parsing.options import Group
from wakeful_cli.output import tables, terminal


@click.group(cls=Group)
def agent() -> None:
    """List, rearm and add agents."""


@agent.command("list")
def list_agents() -> None:
    """List the agents."""
    with open_project() as project:
        agents = project.agents()
    none = "No agents. A project gets them when it is activated."
    terminal.print_result(agents, *(tables.agent_table(agents) if agents else [none]))


@agent.command()
@click.argument("name")
def rearm(name: str) -> None:
    """Let a tripped agent take tasks again.

    An agent trips after too many blocked tasks in a row, or when its coder cannot run.
    """
    with open_project() as project, suggest_name(name, lambda: (a.name for a in project.agents())):
        rearmed = project.api.post(project.path("agents", name, "rearm"), AgentView)
        terminal.print_result(rearmed, f"Rearmed {rearmed.name}.", *project.resume_hint())


@agent.command()
@click.argument("module")
def parallelize(module: str) -> None:
    """Add an agent to a module.

    It gets the same limits as the module's first agent.
    """
    with open_project() as project:
        with suggest_name(module, lambda: {a.module for a in project.agents()}, ConflictError):
            added = project.api.post(project.path("modules", module, "parallelize"), AgentView)
        terminal.print_result(added, f"Added {added.name}.", *project.resume_hint())
