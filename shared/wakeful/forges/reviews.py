"""Which reviews still stand, and how their words are put together."""

from collections.abc import Awaitable, Callable, Iterable, Iterator
from typing import Literal

from msgspec import Struct

from wakeful.forges.protocol import ChangeRequest
from wakeful.foundation.text import plain

Verdict = Literal["objects", "withdraws", "comments"]


class Review(Struct, frozen=True, kw_only=True):
    id: int
    author: str
    verdict: Verdict
    commit: str | None
    text: str


class Remark(Struct, frozen=True, kw_only=True):
    author: str
    text: str
    path: str | None = None
    line: int | None = None


def standing(reviews: Iterable[Review]) -> Iterator[tuple[Review, list[Review]]]:
    """Each person's last verdict if it objects, with their reviews that belong to it.

    People often remark on lines one at a time, and then request changes with "see above". What
    they said of an earlier commit has been answered, and is left out.
    """
    by_author: dict[str, list[Review]] = {}
    for review in reviews:
        if review.verdict == "withdraws":
            by_author.pop(review.author, None)
        else:
            by_author.setdefault(review.author, []).append(review)
    for own in by_author.values():
        if objecting := [review for review in own if review.verdict == "objects"]:
            last = objecting[-1]
            yield last, [review for review in own if review.commit == last.commit]


class Writers:
    """Who has write access. It lasts for one look, since access can be taken away."""

    def __init__(self, may_write: Callable[[str], Awaitable[bool]]) -> None:
        self._may_write = may_write
        self._known = {"": False}

    async def include(self, login: str) -> bool:
        if login not in self._known:
            self._known[login] = await self._may_write(login)
        return self._known[login]

    async def objection(self, id: str, author: str, remarks: Iterable[Remark]) -> ChangeRequest:
        paragraphs = []
        for remark in remarks:
            if remark.text.strip() and await self.include(remark.author):
                place = f"{remark.path}:{remark.line}" if remark.line else remark.path
                speaker = f"({remark.author})" if remark.author != author else None
                label = " ".join(filter(None, [place, speaker]))
                paragraphs.append(f"{label}: {remark.text}" if label else remark.text)
        text = "\n\n".join(plain(paragraph).strip() for paragraph in paragraphs)
        return ChangeRequest(id=id, author=author, text=text)
