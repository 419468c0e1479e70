"""The `TaskSource` for the labelled issues of a project's forge."""

import re
from collections.abc import Collection
from itertools import dropwhile

from wakeful.domain.issues import Progress, issue_key
from wakeful.forges import Forge, sanitize
from wakeful.forges.reviews import WriteAccess
from wakeful.foundation.text import quote
from wakeful.sources.protocol import Reply, SourceIssue

_BOT = re.compile(r".*\[bot\]|(project|group)_\d+_bot\w*")
"""The names of GitHub's apps, and of the accounts behind GitLab's access tokens."""


class ForgeIssues:
    """The issues that have one label on a forge.

    Create one for each poll, because it remembers who has write access. Without `closes`, the
    issues are left for the target's pull request to close.
    """

    def __init__(self, forge: Forge, repository: str, label: str, *, closes: bool) -> None:
        self.title = f"Labelled {quote(label)}"
        self.repository: str | None = repository
        self._forge, self._label, self._closes = forge, label, closes
        self._access = WriteAccess(forge.may_write)

    async def issues(self, begun: Collection[str] = ()) -> list[SourceIssue]:
        return [
            SourceIssue(key=issue_key(it.number), title=it.title, body=it.body, author=it.author)
            for it in await self._forge.issues(self._label)
        ]

    async def is_open(self, key: str) -> bool | None:
        issue = await self._forge.issue(_number(key))
        return issue.open if issue else None

    async def trusts(self, issue: SourceIssue) -> bool:
        """Require write access of the author, who can edit an issue after it is labelled."""
        return await self._access.allows(issue.author)

    async def move(self, key: str, progress: Progress) -> None:
        """Close a finished issue. A forge does so only for some merges into the default branch."""
        if self._closes and progress == "done" and await self.is_open(key):
            await self._forge.close_issue(_number(key))

    async def comment(self, key: str, text: str, *, once: str) -> None:
        await self._forge.comment("issue", _number(key), text, once=once)

    async def replies(self, key: str, *, to: str) -> list[Reply]:
        comments = await self._forge.issue_comments(_number(key))
        later = dropwhile(lambda comment: sanitize.marker(to) not in comment.text, comments)
        return [
            Reply(author=it.author, text=it.text, may_answer=await self._access.allows(it.author))
            for it in later
            # The marker tells ours apart, since Wakeful may be using a person's own account.
            if not sanitize.has_marker(it.text) and not _BOT.fullmatch(it.author)
        ]

    async def close(self) -> None:
        """Leave the forge's client open, since pull requests use it too."""


def _number(key: str) -> int:
    return int(key.rpartition("-")[2])
