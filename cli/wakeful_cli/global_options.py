"""What the shared options say of this call of the command."""

from dataclasses import dataclass

import click


@dataclass
class GlobalOptions:
    repo: str | None = None
    project: str | None = None
    json: bool = False
    variables: str = ""
    """Assignments that a suggested command needs before it, each with its trailing space."""


def global_options() -> GlobalOptions:
    return click.get_current_context().find_root().ensure_object(GlobalOptions)
