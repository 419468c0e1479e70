"""Migrates a database, and explains the errors of one that cannot be used."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

import asyncpg

from wakeful.db.migrate import migrate
from wakeful.foundation.errors import WakefulError


def update(url: str, description: str) -> int:
    """Apply the missing migrations and return their number. Errors name the `description`."""
    with database_errors(description):
        return asyncio.run(migrate(url))


@contextmanager
def database_errors(description: str) -> Iterator[None]:
    """Turn a connection or Postgres error into a message that names the database."""
    try:
        yield
    except (OSError, ValueError, asyncpg.PostgresError, asyncpg.InterfaceError) as error:
        raise WakefulError(f"Cannot use {description}: {str(error) or 'no answer'}") from error
