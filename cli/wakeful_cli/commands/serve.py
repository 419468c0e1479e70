"""`wakeful serve` and `migrate`: for a stack that something else supervises."""

import asyncio
import importlib
import os

import click

from wakeful.errors import InvalidError, WakefulError
from wakeful_cli import terminal
from wakeful_cli.options import Command, MachineCommand


@click.command(cls=Command)
@click.argument("service", type=click.Choice(["api", "drain", "engine", "gates"]))
def serve(service: str) -> None:
    """Run one service in this process, on WAKEFUL_DATABASE_URL and WAKEFUL_NATS_URL."""
    importlib.import_module(f"wakeful_{service}.__main__").main()


@click.command(cls=MachineCommand)
def migrate() -> None:
    """Create or update the schema of the database in WAKEFUL_DATABASE_URL."""
    import asyncpg

    from wakeful.store.migrate import migrate as apply_missing

    if not (url := os.environ.get("WAKEFUL_DATABASE_URL")):
        raise InvalidError("WAKEFUL_DATABASE_URL is not set. The local stack migrates by itself.")
    try:
        applied = asyncio.run(apply_missing(url))
    except (OSError, ValueError, asyncpg.PostgresError, asyncpg.InterfaceError) as error:
        cause = str(error) or "no answer"
        raise WakefulError(f"Cannot use the database in WAKEFUL_DATABASE_URL: {cause}") from None
    said = f"Applied {terminal.counted(applied, 'migration')}. " if applied else ""
    terminal.answer({"applied": applied}, f"{said}The schema is up to date.")
