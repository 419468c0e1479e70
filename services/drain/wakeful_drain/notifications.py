"""Sends the notifications that other services have stored, through Apprise."""

import asyncio

from wakeful.db.connection import Database
from wakeful_drain.queries import notifications

MAX_TRIES = 5


async def send_due_notifications(database: Database) -> None:
    """Send each due notification at least once.

    A row is deleted only after it is sent, so it becomes due again if the drain dies first.
    """
    async with database.connection() as db:
        due = await notifications.claim_due_notifications(db, MAX_TRIES)
    for pending in due:
        sent = await asyncio.to_thread(_send, pending.url, pending.title, pending.body)
        async with database.connection() as db:
            if sent:
                await notifications.delete_notification(db, pending.id)
            else:
                await notifications.mark_notification_failed(db, pending.id)


def _send(url: str, title: str, body: str) -> bool:
    from apprise import Apprise, NotifyFormat  # Imported here, because it is slow to import.

    # Declaring the body as text makes Apprise escape it for services that take HTML.
    return bool(Apprise(url).notify(title=title, body=body, body_format=NotifyFormat.TEXT))
