"""A project's open pull requests as a graph, and the commit that each task builds on."""

from collections.abc import Iterable
from graphlib import TopologicalSorter
from uuid import UUID

from wakeful.db import pulls
from wakeful.db.connection import Connection
from wakeful.domain.model import Sha
from wakeful.domain.pulls import Parent, Revision, StartPoint, StoredPull
from wakeful.foundation.errors import WakefulError
from wakeful.runtime.job_context import JobContext

# A fixed date gives the same commit to the engine and to the gates.
_FIXED_DATES = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2000-01-01T00:00:00Z")


class NoStartPointError(WakefulError):
    """There is no commit that contains all the work that a task comes after."""


class PullStack:
    """Which open pull request is stacked on which. Tasks are given by id."""

    def __init__(self, found: Iterable[StoredPull], parents: dict[int, list[Parent]]) -> None:
        self.pulls = {pull.task: pull for pull in found}
        self._parents = parents

    @classmethod
    async def read(cls, db: Connection, project: UUID, *also: int) -> "PullStack":
        """Read the open pull requests, and the parents of their tasks and of those in `also`."""
        found = await pulls.all_open(db, project)
        return cls(found, await pulls.load_parents(db, [*also, *(pull.task for pull in found)]))

    def update(self, pull: StoredPull) -> StoredPull:
        """Take in a pull request that has just been stored, and return it."""
        if pull.state == "open":
            self.pulls[pull.task] = pull
        else:
            self.pulls.pop(pull.task, None)
        return pull

    def revision(self, task: int) -> Revision | None:
        return self.pulls[task].revision if task in self.pulls else None

    def missing_dependencies(self, task: int) -> list[Parent]:
        """Return its dependencies whose work is neither on base nor in an open pull request."""
        needed = (parent for parent in self._parents.get(task, ()) if parent.needed)
        return [p for p in needed if p.status != "done" and not self.revision(p.id)]

    def parents(self, task: int) -> list[int]:
        """Return its parents that have open pull requests.

        An edited backlog can form a cycle with `stacked_after`. The backlog's order then wins.
        """
        return [
            parent.id
            for parent in self._open_parents(task)
            if parent.needed or task not in self._reached_from(parent.id)
        ]

    def in_order(self, tasks: Iterable[int]) -> list[int]:
        """Return these tasks and all that they are stacked on, each after its parents."""
        graph: dict[int, list[int]] = {}
        pending = list(tasks)
        for task in pending:
            if task not in graph:
                graph[task] = self.parents(task)
                pending += graph[task]
        return list(TopologicalSorter(graph).static_order())

    def ancestors(self, task: int) -> list[int]:
        return self.in_order(self.parents(task))

    def unrelated(self, task: int) -> list[int]:
        """Return the open pull requests that are neither below the task nor stacked on it."""
        below, above = set(self.ancestors(task)), {task}
        published = self.in_order(other for other in self.pulls if self.revision(other))
        for other in published:
            if above.intersection(self.parents(other)):
                above.add(other)
        return [other for other in published if other not in below and other not in above]

    def heads(self, tasks: Iterable[int]) -> dict[int, Sha]:
        return {task: found.head for task in tasks if (found := self.revision(task))}

    def parents_moved(self, task: int) -> bool:
        """Return whether the pull requests below it have changed since its branch was built."""
        revision = self.revision(task)
        return bool(
            revision and self.heads(self.ancestors(task)) != revision.start_point.included_heads
        )

    def landed_parents(self, task: int) -> list[Parent]:
        return [parent for parent in self._parents.get(task, ()) if parent.landed]

    def _open_parents(self, task: int) -> list[Parent]:
        found = self._parents.get(task, ())
        return [p for p in found if p.status != "done" and self.revision(p.id)]

    def _reached_from(self, task: int) -> set[int]:
        reached, pending = set[int](), [task]
        for each in pending:
            new = {parent.id for parent in self._open_parents(each)} - reached
            reached |= new
            pending += new
        return reached


class StackBuilder:
    """Combines the work of open pull requests into commits, in the mirror."""

    def __init__(self, job: JobContext, stack: PullStack) -> None:
        self.stack = stack
        self._job = job
        self._mirror = job.mirror

    async def start_point(self, task: int, base: Sha) -> StartPoint:
        """Return the commit that the task builds on.

        That is base if it has no open parent, or else its deepest parent's head. If that head lacks
        other work that the task needs, one more commit brings it in.
        """
        stack = self.stack
        ancestors = stack.ancestors(task)
        if not ancestors:
            return StartPoint(base)
        parent = max(stack.parents(task), key=lambda p: (len(stack.ancestors(p)), p))
        top = await self.restore_revision(parent)
        start_point = StartPoint(top.head, parent, stack.heads(ancestors))
        if await self._contains_all(task, top, set(ancestors) - {parent}):
            return start_point
        tip = base
        for ancestor in ancestors:
            tip, conflicts = await self.apply_change(ancestor, tip)
            if conflicts:
                raise NoStartPointError(
                    "The pull requests that it comes after conflict with each other or with base, "
                    f"in {', '.join(conflicts)}. Try again once they are merged."
                )
        tree = await self._mirror.tree(tip)
        if tree == await self._mirror.tree(top.head):
            return start_point
        message = "Bring in the other work that the next commit builds on\n"
        joined = await self._mirror.commit(tree, top.head, message, _FIXED_DATES)
        return StartPoint(joined, parent, start_point.included_heads)

    async def apply_change(self, task: int, onto: Sha) -> tuple[Sha, list[str]]:
        """Commit the task's own change on `onto`. On a conflict, return `onto` and the files."""
        revision = await self.restore_revision(task)
        if revision.start_point.commit == onto:
            return revision.head, []
        merge = await self._mirror.merge(
            since=revision.start_point.commit, change=revision.head, onto=onto
        )
        if merge.conflicts:
            return onto, merge.conflicts
        return await self._mirror.commit(merge.tree, onto, "Together\n", _FIXED_DATES), []

    async def restore_revision(self, task: int) -> Revision:
        """Bring a published task's commits into the mirror, and return its revision."""
        revision = self.stack.revision(task)
        assert revision
        await self._job.restore(revision.start_point.commit, revision.head)
        return revision

    async def _contains_all(self, task: int, top: Revision, others: set[int]) -> bool:
        """Return whether `top` contains the other open ancestors and all the merged parents."""
        included = top.start_point.included_heads
        if not others <= included.keys():
            return False
        for parent in self.stack.landed_parents(task):
            assert parent.landed
            if parent.id in included or not await self._mirror.has_commit(parent.landed):
                continue
            if not await self._mirror.contains(top.head, parent.landed):
                return False
        return True
