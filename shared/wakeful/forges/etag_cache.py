"""Earlier answers by their URL, so that asking again can be conditional."""

from msgspec import Struct


class Answer(Struct, frozen=True):
    text: str
    etag: str = ""
    following: bytes | None = None
    """The query of the next page."""
    total: int | None = None
    """The length of the whole list, where the forge says."""


class Answers:
    """Those least recently used go once there are too many characters."""

    def __init__(self, capacity: int = 16_000_000) -> None:
        self._room = capacity
        self._kept: dict[str, Answer] = {}

    def get(self, url: str) -> Answer | None:
        return self._kept.get(url)

    def keep(self, url: str, answer: Answer) -> None:
        self.forget(url)
        self._kept[url] = answer
        self._room -= _size(url, answer)
        while self._room < 0:
            self.forget(next(iter(self._kept)))

    def forget(self, url: str) -> None:
        if answer := self._kept.pop(url, None):
            self._room += _size(url, answer)


def _size(url: str, answer: Answer) -> int:
    return len(url) + len(answer.etag) + len(answer.text)
