"""Caches responses by URL, so that a repeated request can be conditional on the ETag."""

from msgspec import Struct


class CachedResponse(Struct, frozen=True):
    text: str
    etag: str = ""
    next_query: bytes | None = None
    """The query string of the next page, if there is one."""
    total: int | None = None
    """The number of items on all pages, if the forge reports it."""


class EtagCache:
    """Holds up to `capacity` characters, and evicts the responses that were put longest ago."""

    def __init__(self, capacity: int = 16_000_000) -> None:
        self._free = capacity
        self._responses: dict[str, CachedResponse] = {}

    def get(self, url: str) -> CachedResponse | None:
        return self._responses.get(url)

    def put(self, url: str, response: CachedResponse) -> None:
        self.remove(url)
        self._responses[url] = response
        self._free -= _size(url, response)
        while self._free < 0:
            self.remove(next(iter(self._responses)))

    def remove(self, url: str) -> None:
        if response := self._responses.pop(url, None):
            self._free += _size(url, response)


def _size(url: str, response: CachedResponse) -> int:
    return len(url) + len(response.etag) + len(response.text)
