"""Opens a pull request only if its branch has no open one."""

from collections.abc import Awaitable, Callable

from wakeful.forges.errors import RejectedError
from wakeful.forges.protocol import PullRequest


async def open_once(
    list_pulls: Callable[[], Awaitable[list[PullRequest]]],
    create: Callable[[], Awaitable[PullRequest]],
) -> PullRequest:
    """Return the branch's open pull request, creating it if there is none.

    We check first, because the forge would allow a second one into another base. We check again
    after a rejection, because someone may have opened one in between.
    """

    async def find_open() -> PullRequest | None:
        return next((pull for pull in await list_pulls() if pull.state == "open"), None)

    if existing := await find_open():
        return existing
    try:
        return await create()
    except RejectedError:
        if existing := await find_open():
            return existing
        raise
