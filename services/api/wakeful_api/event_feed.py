"""Tells live feeds when their project has new events."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager


class Feed:
    def __init__(self) -> None:
        self.heard: asyncio.Queue[str] = asyncio.Queue()
        self.closed = False
        self._followers: dict[asyncio.Event, str] = {}

    @contextmanager
    def follow(self, project: str) -> Iterator[asyncio.Event]:
        news = asyncio.Event()
        self._followers[news] = project
        try:
            yield news
        finally:
            del self._followers[news]

    async def pass_on(self) -> None:
        project = await self.heard.get()
        for news, followed in self._followers.items():
            if project in (followed, ""):
                news.set()

    def close(self) -> None:
        self.closed = True
        for news in self._followers:
            news.set()
