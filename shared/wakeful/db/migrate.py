"""Brings a database's schema up to date. Any number of processes may try at once."""

from importlib.resources import files

import asyncpg

from wakeful.foundation.errors import InvalidError


async def migrate(url: str) -> int:
    """Apply the migrations that are missing, all or none, and return how many there were."""
    scripts = sorted(files(__package__).joinpath("migrations").iterdir(), key=lambda f: f.name)
    connection = await asyncpg.connect(url, timeout=10)
    try:
        async with connection.transaction():
            await connection.execute("SELECT pg_advisory_xact_lock(hashtext('wakeful.migrate'))")
            await connection.execute(
                """CREATE TABLE IF NOT EXISTS migrations (
                       name text PRIMARY KEY, at timestamptz NOT NULL DEFAULT now())"""
            )
            applied = {row["name"] for row in await connection.fetch("SELECT name FROM migrations")}
            if applied - {script.name for script in scripts}:
                raise InvalidError("A newer Wakeful has used this database. Upgrade Wakeful.")
            missing = [script for script in scripts if script.name not in applied]
            for script in missing:
                await connection.execute(script.read_text())
                await connection.execute("INSERT INTO migrations VALUES ($1)", script.name)
        return len(missing)
    finally:
        await connection.close()
