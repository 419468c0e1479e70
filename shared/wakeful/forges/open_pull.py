"""A branch has at most one open pull request."""

from collections.abc import Awaitable, Callable

from wakeful.forges.errors import RejectedError
from wakeful.forges.protocol import PullRequest


async def open_once(
    list_pulls: Callable[[], Awaitable[list[PullRequest]]],
    create: Callable[[], Awaitable[PullRequest]],
) -> PullRequest:
    async def find_open() -> PullRequest | None:
        return next((pull for pull in await list_pulls() if pull.state == "open"), None)

    # The forge itself would allow a second one, into another base.
    if existing := await find_open():
        return existing
    try:
        return await create()
    except RejectedError:
        if existing := await find_open():
            return existing
        raise
