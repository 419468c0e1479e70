"""Queries that every page of the dashboard runs."""

from wakeful.db.connection import Connection


async def use_custom_plans(db: Connection) -> None:
    """Have Postgres plan this transaction's statements for their actual values, without JIT.

    It would otherwise reuse one plan, though one project has ten tasks and another ten thousand.
    """
    await db.execute("SET LOCAL plan_cache_mode = force_custom_plan; SET LOCAL jit = off")


async def list_missing_services(db: Connection, project: str) -> list[str]:
    """Return which of the drain, the engine and the gates are not running for this project.

    Every service polls Postgres, so a running one has a connection, whichever host it is on. A
    service that is confined to one project adds that to its name, of which Postgres keeps 63 bytes.
    """
    query = """SELECT service FROM unnest($1::text[]) service WHERE NOT EXISTS (
                   SELECT FROM pg_stat_activity WHERE datname = current_database()
                   AND application_name IN (
                       'wakeful-' || service, left('wakeful-' || service || '-' || $2, 63)))"""
    return [row["service"] for row in await db.fetch(query, ("drain", "engine", "gates"), project)]
