"""What Linear and Jira have in common: statuses to move through, and signed comments."""

import re
from abc import ABC, abstractmethod
from itertools import dropwhile
from typing import Literal

from msgspec import Struct

from wakeful.domain.issues import Progress
from wakeful.forges import ForgeError
from wakeful.foundation.errors import InvalidError
from wakeful.foundation.text import listed, plain, quote
from wakeful.settings import Settings
from wakeful.sources.protocol import Reply, SourceIssue
from wakeful.sources.tracker_client import TrackerClient

MAX_ISSUES = 2000

_SIGNATURE = "Posted by Wakeful, reference"
_SIGNED = re.compile(rf"^{_SIGNATURE} (\S+)\s*\Z", re.MULTILINE)
_USUAL_NAMES: dict[Progress, re.Pattern[str]] = {
    "started": re.compile(r"^(in progress|in development|doing|started)$", re.IGNORECASE),
    "review": re.compile(r"\breview\b", re.IGNORECASE),
    "done": re.compile(r"^(done|completed?|resolved|closed)$", re.IGNORECASE),
}
_NOT_PROGRESS = re.compile(r"block|hold|wait|review|cancel|won.?t|reject|declin|duplic", re.I)
_STEP_BEFORE: dict[Progress, Progress] = {"review": "started", "done": "review"}

Category = Literal["new", "started", "done", "dropped"]


class Status(Struct, frozen=True):
    name: str
    category: Category
    id: str = ""
    """What the tracker needs in order to move an issue here."""

    @property
    def is_open(self) -> bool:
        return self.category in ("new", "started")


class TrackerComment(Struct, frozen=True, kw_only=True):
    text: str
    account: str | None
    """The id of its author, or None if an app or an integration wrote it."""
    email: str | None = None

    @property
    def marker(self) -> str | None:
        """The marker in its last line, if Wakeful wrote it."""
        return signed[1] if (signed := _SIGNED.search(self.text)) else None


class Tracker(ABC):
    """The `TaskSource` methods that work in the same way in Linear and Jira."""

    repository: str | None = None

    def __init__(self, title: str, client: TrackerClient, settings: Settings) -> None:
        self.title = title
        self._client, self._settings = client, settings

    @abstractmethod
    async def _read_statuses(self, key: str) -> tuple[Status, list[Status]]:
        """Return the issue's status, and those to which it can be moved from there."""

    @abstractmethod
    async def _set_status(self, key: str, status: Status) -> None: ...

    @abstractmethod
    async def _read_comments(self, key: str) -> list[TrackerComment]:
        """Return all of the issue's comments, oldest first."""

    @abstractmethod
    async def _add_comment(self, key: str, markdown: str) -> None: ...

    async def trusts(self, issue: SourceIssue) -> bool:
        """Follow `trust_tracker` whoever the author is, since anyone on a team can edit issues."""
        return self._settings.trust_tracker

    async def move(self, key: str, progress: Progress) -> None:
        current, reachable = await self._read_statuses(key)
        if not current.is_open or self._shows(current, progress):
            return
        target = self._choose(reachable, progress)
        if target is None and progress in _STEP_BEFORE:
            # A workflow may allow no step to be skipped, or have no status for reviews.
            await self.move(key, _STEP_BEFORE[progress])
            current, reachable = await self._read_statuses(key)
            target = self._choose(reachable, progress)
        if target:
            await self._set_status(key, target)
        elif progress != "review" or self._configured_name(progress):
            names = listed([quote(status.name) for status in reachable]) or "no other status"
            raise ForgeError(
                f"From {quote(current.name)}, {key} can move to {names}. Say which status means "
                f'"{progress}", with --tracker-statuses {progress}=NAME.'
            )

    async def comment(self, key: str, text: str, *, once: str) -> None:
        if not any(comment.marker == once for comment in await self._read_comments(key)):
            await self._add_comment(key, f"{plain(text).strip()}\n\n{_SIGNATURE} {once}")

    async def replies(self, key: str, *, to: str) -> list[Reply]:
        users = {user.casefold() for user in self._settings.tracker_users}
        return [
            Reply(
                author=it.email or it.account,
                text=it.text,
                # A display name never counts, because anyone can take another's.
                may_answer=not users.isdisjoint(n.casefold() for n in (it.account, it.email) if n),
            )
            for it in dropwhile(lambda it: it.marker != to, await self._read_comments(key))
            if it.account and not it.marker
        ]

    async def close(self) -> None:
        await self._client.close()

    def _check_count(self, count: int) -> None:
        if count > MAX_ISSUES:
            raise InvalidError(f"There are more than {MAX_ISSUES:,} open issues. Select fewer.")

    def _configured_name(self, progress: Progress) -> str | None:
        pairs = (entry.split("=", 1) for entry in self._settings.tracker_statuses)
        return {meaning: name.casefold() for meaning, name in pairs}.get(progress)

    def _is_named_for(self, status: Status, progress: Progress) -> bool:
        if name := self._configured_name(progress):
            return status.name.casefold() == name
        category = "done" if progress == "done" else "started"
        return status.category == category and bool(_USUAL_NAMES[progress].search(status.name))

    def _shows(self, status: Status, progress: Progress) -> bool:
        """Return whether an open issue can stay in this status. A person may have chosen it."""
        if progress == "started" and status.category == "started":
            return not self._is_named_for(status, "review")
        return self._is_named_for(status, progress)

    def _choose(self, statuses: list[Status], progress: Progress) -> Status | None:
        """Return the status with the configured or the usual name, or else the only likely one."""
        if named := [status for status in statuses if self._is_named_for(status, progress)]:
            return named[0]
        likely = [
            s for s in statuses if s.category == progress and not _NOT_PROGRESS.search(s.name)
        ]
        return likely[0] if len(likely) == 1 and not self._configured_name(progress) else None
