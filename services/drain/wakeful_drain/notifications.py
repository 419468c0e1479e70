"""Sends the notifications that the funnel has stored, through Apprise."""

import asyncio

from wakeful.db.connection import Database

MAX_TRIES = 5


async def send_due_notifications(database: Database) -> None:
    """At least once: a row is deleted only after it is sent, and is due again if we die first."""
    async with database.connection() as db:
        due = await db.fetch(
            """UPDATE notifications SET tries = tries + 1,
                                        due_at = now() + (tries + 1) * interval '1 minute'
               WHERE id = ANY(ARRAY(
                   SELECT id FROM notifications WHERE due_at <= now() AND tries < $1
                   ORDER BY id LIMIT 4 FOR UPDATE SKIP LOCKED))
               RETURNING id, url, title, body""",
            MAX_TRIES,
        )
    for row in sorted(due, key=lambda row: row["id"]):
        sent = await asyncio.to_thread(_send, row["url"], row["title"], row["body"])
        async with database.connection() as db:
            if sent:
                await db.execute("DELETE FROM notifications WHERE id = $1", row["id"])
            else:
                await db.execute("UPDATE notifications SET failed = true WHERE id = $1", row["id"])


def _send(url: str, title: str, body: str) -> bool:
    from apprise import Apprise, NotifyFormat  # Slow to import.

    # Declared as text, it is escaped for a service that takes HTML.
    return bool(Apprise(url).notify(title=title, body=body, body_format=NotifyFormat.TEXT))
