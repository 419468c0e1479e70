"""Earlier answers by their URL, so that asking again can be conditional."""

from msgspec import Struct


class CachedResponse(Struct, frozen=True):
    text: str
    etag: str = ""
    following: bytes | None = None
    """The query of the next page."""
    total: int | None = None
    """The length of the whole list, where the forge says."""


class EtagCache:
    """Those least recently used go once there are too many characters."""

    def __init__(self, capacity: int = 16_000_000) -> None:
        self._room = capacity
        self._kept: dict[str, CachedResponse] = {}

    def get(self, url: str) -> CachedResponse | None:
        return self._kept.get(url)

    def keep(self, url: str, answer: CachedResponse) -> None:
        self.forget(url)
        self._kept[url] = answer
        self._room -= _size(url, answer)
        while self._room < 0:
            self.forget(next(iter(self._kept)))

    def forget(self, url: str) -> None:
        if answer := self._kept.pop(url, None):
            self._room += _size(url, answer)


def _size(url: str, answer: CachedResponse) -> int:
    return len(url) + len(answer.etag) + len(answer.text)
