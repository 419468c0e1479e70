"""A branch has at most one open pull request."""

from collections.abc import Awaitable, Callable

from wakeful.forges.errors import RefusedError
from wakeful.forges.protocol import PullRequest


async def open_once(
    pulls: Callable[[], Awaitable[list[PullRequest]]], create: Callable[[], Awaitable[PullRequest]]
) -> PullRequest:
    async def already() -> PullRequest | None:
        return next((pull for pull in await pulls() if pull.state == "open"), None)

    # The forge itself would allow a second one, into another base.
    if found := await already():
        return found
    try:
        return await create()
    except RefusedError:
        if found := await already():
            return found
        raise
