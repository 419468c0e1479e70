"""Reads the tables on either side of the bus: `outbox` and `set_aside`."""

from wakeful.db.connection import Connection
from wakeful.schemas.response_bodies import SetAsideView


async def count_outbox(db: Connection) -> int:
    return int(await db.fetchval("SELECT count(*) FROM outbox"))


async def list_set_aside(db: Connection) -> list[SetAsideView]:
    """Return the latest 100 messages that no service could handle."""
    query = "SELECT at, subject, body, reason FROM set_aside ORDER BY id DESC LIMIT 100"
    return [SetAsideView(**row) for row in await db.fetch(query)]
