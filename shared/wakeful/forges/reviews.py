"""Which reviews still stand, and how their words are put together."""

from collections.abc import Awaitable, Callable, Iterable, Iterator
from typing import Literal

from msgspec import Struct

from wakeful.forges.protocol import ChangeRequest
from wakeful.foundation.text import plain

Verdict = Literal["request_changes", "withdraw", "comment"]


class Review(Struct, frozen=True, kw_only=True):
    id: int
    author: str
    verdict: Verdict
    commit: str | None
    text: str


class ReviewComment(Struct, frozen=True, kw_only=True):
    author: str
    text: str
    path: str | None = None
    line: int | None = None


def open_requests(reviews: Iterable[Review]) -> Iterator[tuple[Review, list[Review]]]:
    """Each person's last verdict if it objects, with their reviews that belong to it.

    People often remark on lines one at a time, and then request changes with "see above". What
    they said of an earlier commit has been answered, and is left out.
    """
    by_author: dict[str, list[Review]] = {}
    for review in reviews:
        if review.verdict == "withdraw":
            by_author.pop(review.author, None)
        else:
            by_author.setdefault(review.author, []).append(review)
    for history in by_author.values():
        if requests := [review for review in history if review.verdict == "request_changes"]:
            last = requests[-1]
            yield last, [review for review in history if review.commit == last.commit]


class WriteAccess:
    """Who has write access. It lasts for one look, since access can be taken away."""

    def __init__(self, may_write: Callable[[str], Awaitable[bool]]) -> None:
        self._may_write = may_write
        self._cache = {"": False}

    async def allows(self, login: str) -> bool:
        if login not in self._cache:
            self._cache[login] = await self._may_write(login)
        return self._cache[login]

    async def build_request(
        self, id: str, author: str, comments: Iterable[ReviewComment]
    ) -> ChangeRequest:
        paragraphs = []
        for comment in comments:
            if comment.text.strip() and await self.allows(comment.author):
                place = f"{comment.path}:{comment.line}" if comment.line else comment.path
                speaker = f"({comment.author})" if comment.author != author else None
                label = " ".join(filter(None, [place, speaker]))
                paragraphs.append(f"{label}: {comment.text}" if label else comment.text)
        text = "\n\n".join(plain(paragraph).strip() for paragraph in paragraphs)
        return ChangeRequest(id=id, author=author, text=text)
