"""Queries on the `notifications` table, which holds each notification until it has been sent."""

from msgspec import Struct

from wakeful.db.connection import Connection


class PendingNotification(Struct, frozen=True):
    id: int
    url: str
    title: str
    body: str


async def claim_due_notifications(db: Connection, max_tries: int) -> list[PendingNotification]:
    """Return a few due notifications, oldest first, and schedule the next try of each."""
    query = """UPDATE notifications SET tries = tries + 1,
                                        due_at = now() + (tries + 1) * interval '1 minute'
               WHERE id = ANY(ARRAY(
                   SELECT id FROM notifications WHERE due_at <= now() AND tries < $1
                   ORDER BY id LIMIT 4 FOR UPDATE SKIP LOCKED))
               RETURNING id, url, title, body"""
    due = [PendingNotification(*row.values()) for row in await db.fetch(query, max_tries)]
    return sorted(due, key=lambda notification: notification.id)


async def delete_notification(db: Connection, id: int) -> None:
    await db.execute("DELETE FROM notifications WHERE id = $1", id)


async def mark_notification_failed(db: Connection, id: int) -> None:
    await db.execute("UPDATE notifications SET failed = true WHERE id = $1", id)
