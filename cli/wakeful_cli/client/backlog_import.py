"""What the commands that import a backlog share: an option, the request and its summary."""

import click

from wakeful.foundation.text import listed
from wakeful.schemas.api import Import, Imported
from wakeful.schemas.backlog import Backlog
from wakeful.settings import Stored
from wakeful_cli.client.project import ProjectClient
from wakeful_cli.output.terminal import Line

column_option = click.option(
    "--column",
    "columns",
    metavar="MEANING=NAME",
    multiple=True,
    help="Name a column of a CSV backlog, as in status=Estado. Can be repeated.",
)


def send(project: ProjectClient, backlog: Backlog, activate: Stored | None = None) -> Imported:
    """Import the backlog. With `activate`, also activate the project with those settings."""
    body = Import(backlog=backlog, activate=activate)
    return project.api.post(project.path("import"), Imported, body)


def summary(imported: Imported, headline: str, *, why_cancelled: str) -> list[Line]:
    """Return the lines that tell the user which tasks were added, updated and cancelled."""
    lines: list[Line] = [f"{headline}, {len(imported.added):,} new."]
    if imported.updated:
        lines.append(f"Updated: {listed(imported.updated)}")
    if imported.cancelled:
        keys = listed(imported.cancelled, 50)
        lines.append(f"Cancelled, because they {why_cancelled}: {keys}")
    return lines
