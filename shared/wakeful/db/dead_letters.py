"""The `set_aside` table, which keeps messages that could not be handled for a person to inspect."""

from wakeful.db.connection import Connection
from wakeful.foundation.text import storable


async def set_message_aside(db: Connection, subject: str, body: bytes, reason: str) -> None:
    """Store the message's subject, and the start of its body and of the reason."""
    values = (subject, body[:2000].decode(errors="replace"), reason[:2000])
    query = "INSERT INTO set_aside (subject, body, reason) VALUES ($1, $2, $3)"
    await db.execute(query, *map(storable, values))
