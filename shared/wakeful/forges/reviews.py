"""Assembles the text of a request for changes, in the same way for every forge."""

from collections.abc import Awaitable, Callable, Iterable

from msgspec import Struct

from wakeful.forges.protocol import ChangeRequest
from wakeful.foundation.text import plain


class ReviewComment(Struct, frozen=True, kw_only=True):
    author: str
    text: str
    path: str | None = None
    line: int | None = None


class WriteAccess:
    """Caches who has write access. Create one for each poll, because access can be revoked."""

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
        """Join the comments into one request, leaving out people without write access."""
        paragraphs = []
        for comment in comments:
            if comment.text.strip() and await self.allows(comment.author):
                place = f"{comment.path}:{comment.line}" if comment.line else comment.path
                speaker = f"({comment.author})" if comment.author != author else None
                label = " ".join(filter(None, [place, speaker]))
                paragraphs.append(f"{label}: {comment.text}" if label else comment.text)
        text = "\n\n".join(plain(paragraph).strip() for paragraph in paragraphs)
        return ChangeRequest(id=id, author=author, text=text)
