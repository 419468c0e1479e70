"""Brings a database's schema up to date, and says why when the database cannot be used."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

import asyncpg

from wakeful.db.migrate import migrate
from wakeful.foundation.errors import WakefulError


def update(url: str, description: str) -> int:
    """Returns how many migrations were missing. `which` names the database in an error."""
    with database_errors(description):
        return asyncio.run(migrate(url))


@contextmanager
def database_errors(description: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, asyncpg.PostgresError, asyncpg.InterfaceError) as error:
        raise WakefulError(f"Cannot use {description}: {str(error) or 'no answer'}") from error
