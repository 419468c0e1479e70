"""`wakeful serve` and `migrate`, for a stack run by another supervisor, such as Compose."""

import importlib
import os

import click

from wakeful.foundation.errors import InvalidError
from wakeful.foundation.service_user import leave_root
from wakeful.foundation.text import counted
from wakeful_cli.commands.parsing.options import Command, GlobalCommand
from wakeful_cli.output import terminal


@click.command(cls=Command)
@click.argument("service", type=click.Choice(["api", "drain", "engine", "gates"]))
def serve(service: str) -> None:
    """Run one service in this process, on WAKEFUL_DATABASE_URL and WAKEFUL_NATS_URL."""
    if (user := os.environ.get("WAKEFUL_USER")) and os.geteuid() == 0:
        leave_root(user)
    importlib.import_module(f"wakeful_{service}.__main__").main()


@click.command(cls=GlobalCommand)
def migrate() -> None:
    """Create or update the schema of the database in WAKEFUL_DATABASE_URL."""
    from wakeful_cli.launcher import schema

    if not (url := os.environ.get("WAKEFUL_DATABASE_URL")):
        raise InvalidError("WAKEFUL_DATABASE_URL is not set. The local stack migrates by itself.")
    applied = schema.update(url, "the database in WAKEFUL_DATABASE_URL")
    prefix = f"Applied {counted(applied, 'migration')}. " if applied else ""
    terminal.print_result({"applied": applied}, f"{prefix}The schema is up to date.")
