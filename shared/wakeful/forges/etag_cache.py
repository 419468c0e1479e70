"""Earlier answers by their URL, so that asking again can be conditional."""

from msgspec import Struct


class CachedResponse(Struct, frozen=True):
    text: str
    etag: str = ""
    next_query: bytes | None = None
    """The query of the next page."""
    total: int | None = None
    """The length of the whole list, where the forge says."""


class EtagCache:
    """Those least recently used go once there are too many characters."""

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
