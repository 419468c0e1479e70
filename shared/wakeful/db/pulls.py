"""The `pulls` table: each task's branch on the forge, and what is known of its pull request."""

from datetime import datetime
from typing import Literal
from uuid import UUID, uuid4

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from wakeful.db.connection import Connection
from wakeful.domain.gate_results import GateResult
from wakeful.domain.model import Sha, Work
from wakeful.foundation.text import storable


class Footing(Struct, frozen=True):
    """What a task's own change is made on: base, or the work of pull requests that are open."""

    commit: Sha
    parent: int | None = None
    """The task whose branch its pull request asks to be merged into."""
    holds: dict[int, Sha] = {}
    """By task, the heads of all the open pull requests whose work is in it."""


class Revision(Struct, frozen=True, kw_only=True):
    """One state of a task's branch."""

    head: Sha
    footing: Footing
    round: int
    results: list[GateResult]
    empty: bool = False
    """It changes nothing, and so has no pull request."""
    had: Work | None = None
    """Of an empty one: the change that the branch last had, if it ever had one."""
    by_hand: bool = False
    """A person has pushed to the branch, which from then on is only added to."""

    @property
    def change(self) -> Work:
        return self.had or Work(self.footing.commit, self.head)

    def emptied_from(self, before: "Revision | None") -> "Revision":
        keeps = self.empty and before and (before.had or not before.empty)
        return replace(self, had=before.change if before and keeps else None)


class Inside(Struct, frozen=True):
    """A pull request that was merged into another task's branch."""

    task: int
    commit: Sha


class Push(Struct, frozen=True):
    """One that may or may not have happened."""

    revision: Revision
    expected: Sha | None


class Pull(Struct, frozen=True, kw_only=True):
    task: int
    branch: str
    state: Literal["open", "closed", "merged"] = "open"
    marker: UUID = field(default_factory=uuid4)
    """Stands in the pull request's body, so that one which was opened unheard is found again."""
    number: int | None = None
    url: str | None = None
    also_after: list[int] = []
    """Tasks that it is stacked on because the two conflict, or fail together."""
    revision: Revision | None = None
    pushing: Push | None = None
    inside: Inside | None = None
    merged_head: Sha | None = None
    """The branch's tip when it was merged, into base or elsewhere."""
    pushed_at: datetime | None = None
    fits_base: Sha | None = None
    """The latest commit of base with which it was seen to merge."""
    shown: str | None = None
    """A digest of what the forge was last told."""
    heard: list[str] = []
    """The reviews and red commits for which it has been sent back."""
    must_change: bool = False
    unsettled: bool = False
    """The forge has yet to be told of it, or its CI to end."""
    problem: str | None = None


_FIELDS = Pull.__struct_fields__
_SAVE = f"""
    WITH saved AS (
        INSERT INTO pulls (project, {", ".join(_FIELDS)})
        VALUES ($1, {", ".join(f"${n}" for n, _ in enumerate(_FIELDS, 2))})
        ON CONFLICT (task) DO UPDATE SET {", ".join(f"{f} = excluded.{f}" for f in _FIELDS[1:])}
        RETURNING task, state = 'open' AND revision IS NOT NULL AS published)
    UPDATE tasks t SET published = s.published FROM saved s
    WHERE t.id = s.task AND t.published <> s.published"""


async def save(db: Connection, project: UUID, pull: Pull) -> None:
    await db.execute(_SAVE, project, *msgspec.structs.astuple(pull))


async def load(db: Connection, task: int) -> Pull | None:
    row = await db.fetchrow("SELECT * FROM pulls WHERE task = $1", task)
    return _of(dict(row)) if row else None


async def all_open(db: Connection, project: UUID) -> list[Pull]:
    """Oldest first."""
    query = "SELECT * FROM pulls WHERE project = $1 AND state = 'open' ORDER BY position"
    return [_of(dict(row)) for row in await db.fetch(query, project)]


async def of_branch(db: Connection, project: UUID, branch: str) -> Pull | None:
    query = "SELECT * FROM pulls WHERE project = $1 AND branch = $2"
    row = await db.fetchrow(query, project, storable(branch))
    return _of(dict(row)) if row else None


async def lately_closed(db: Connection, project: UUID) -> list[Pull]:
    """Those that a person may yet reopen. After a week, only `task reopen` makes one matter."""
    rows = await db.fetch(
        """SELECT p.* FROM pulls p JOIN tasks t ON t.id = p.task
           WHERE p.project = $1 AND state = 'closed' AND number IS NOT NULL AND status <> 'done'
             AND (status <> 'cancelled' OR changed_at > now() - interval '7 days')""",
        project,
    )
    return [_of(dict(row)) for row in rows]


def _of(row: dict[str, object]) -> Pull:
    # JSON's keys are text, and those of `holds` are numbers.
    return msgspec.convert(row | {"marker": str(row["marker"])}, Pull, str_keys=True)
