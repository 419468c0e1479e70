"""Tells live feeds when their project has new events."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager


class EventFeed:
    def __init__(self) -> None:
        self.notifications: asyncio.Queue[str] = asyncio.Queue()
        self.closed = False
        self._followers: dict[asyncio.Event, str] = {}

    @contextmanager
    def follow(self, project: str) -> Iterator[asyncio.Event]:
        wakeup = asyncio.Event()
        self._followers[wakeup] = project
        try:
            yield wakeup
        finally:
            del self._followers[wakeup]

    async def wake_followers(self) -> None:
        project = await self.notifications.get()
        for wakeup, followed in self._followers.items():
            if project in (followed, ""):
                wakeup.set()

    def close(self) -> None:
        self.closed = True
        for wakeup in self._followers:
            wakeup.set()
