"""The values of --repo, --project and --json for the current command."""

from dataclasses import dataclass

import click


@dataclass
class GlobalOptions:
    """The options that may stand before or after any command's name."""

    repo: str | None = None
    project: str | None = None
    json: bool = False
    variables: str = ""
    """Shell assignments to put before each command that we suggest, such as `WAKEFUL_HOME=x `."""


def global_options() -> GlobalOptions:
    return click.get_current_context().find_root().ensure_object(GlobalOptions)
