"""Wakes the open event streams of a project when it has new events."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager


class EventFeed:
    def __init__(self) -> None:
        self.notifications: asyncio.Queue[str] = asyncio.Queue()
        """Names of projects that have new events, from Postgres. "" wakes every follower."""
        self.closed = False
        self._followers: dict[asyncio.Event, str] = {}

    @contextmanager
    def follow(self, project: str) -> Iterator[asyncio.Event]:
        """Yield a flag that is set whenever the project may have new events."""
        wakeup = asyncio.Event()
        self._followers[wakeup] = project
        try:
            yield wakeup
        finally:
            del self._followers[wakeup]

    async def wake_followers(self) -> None:
        """Wait for one notification, and wake the streams that it concerns."""
        project = await self.notifications.get()
        for wakeup, followed in self._followers.items():
            if project in (followed, ""):
                wakeup.set()

    def close(self) -> None:
        """Wake every stream so that it ends, because the api is stopping."""
        self.closed = True
        for wakeup in self._followers:
            wakeup.set()
