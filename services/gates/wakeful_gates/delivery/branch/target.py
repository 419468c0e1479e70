"""Keeps the target what it should be: base, plus the commits that base has yet to receive."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from uuid import UUID

from msgspec import Struct

from wakeful.db import bundles
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.model import Project, Sha, Snapshot, TaskSpec
from wakeful.foundation.errors import WakefulError
from wakeful.git import history
from wakeful.git.command import GitError
from wakeful.git.history import Commit, ReplayConflictError
from wakeful.git.remote import earlier_tips
from wakeful.git.workspace import base_of
from wakeful.runtime.job_context import JobContext
from wakeful_gates.checks import retest
from wakeful_gates.delivery.branch import merge_detection, pushing
from wakeful_gates.delivery.branch.merge_detection import MergeStatus
from wakeful_gates.delivery.branch.pushing import PendingPush
from wakeful_gates.review import submitted_task
from wakeful_gates.review.check_runner import run_check

Failures = dict[UUID, tuple[object, str]]
"""By project, the last rebuild that failed and why, so that a retry does not test it again."""

_REBUILD = TaskSpec(key="target", title="Rebuild the target", allow=("test-removal",))
_MOST_EARLIER_TIPS = 20


class CannotFollowError(WakefulError):
    """The target conflicts with base, or fails its tests there. Only a person can settle it."""


class RecordedTarget(Struct, frozen=True):
    """A target as the gates last left it."""

    name: str
    built_on: Sha | None
    tip: Sha | None


class TargetState(Struct, frozen=True):
    base_name: str
    base: Sha
    pushed: Sha | None
    """The target on the remote. It does not exist until something lands."""
    built_on: Sha | None
    last_tip: Sha | None
    """Where the gates last left it."""
    deleted: tuple[RecordedTarget, ...] = ()
    """Earlier targets, which a person has deleted since they last held work."""

    @property
    def tip(self) -> Sha:
        return self.pushed or self.base


class Target:
    def __init__(self, job: JobContext, project: Project, failures: Failures) -> None:
        self.name = project.settings.target
        self.mirror = job.mirror
        self.warnings: list[str] = []
        self._job = job
        self._project = project
        self._failures = failures

    async def follow(self, *, reset: bool = False) -> TargetState:
        """Rebuild the target if base has moved. `reset` gives up all that is undelivered."""
        while True:
            now = await self._survey()
            unmoved = (now.built_on or now.base, now.last_tip) == (now.base, now.pushed)
            if unmoved and not reset and not now.deleted:
                return now
            attempt = (now, self._project.layers, reset)
            failed, why = self._failures.get(self._project.id, (None, ""))
            if failed == attempt:
                raise CannotFollowError(why)
            try:
                landing = await self._rebuild(now, reset)
            except CannotFollowError as error:
                self._failures[self._project.id] = (attempt, str(error))
                raise
            if await self._move(now, landing):
                self.warnings += [f"{key}: {why}" for key, why in landing.reverted.items()]
                tip = landing.commit if now.pushed else None
                return TargetState(now.base_name, now.base, tip, now.base, tip)

    async def revert(self, works: Mapping[str, Snapshot]) -> TargetState:
        """Take tasks off the target. One that base already has gets a commit that undoes it."""
        while True:
            now = await self.follow()
            own = await history.own_commits(self.mirror, now.tip, [now.base])
            dropped = {commit.task for commit in own} & works.keys()
            kept = [commit for commit in own if commit.task not in dropped]
            try:
                tip, moved = await history.replay(self.mirror, kept, now.base)
            except ReplayConflictError as conflict:
                raise WakefulError(
                    f'It cannot be reverted: "{conflict.commit.subject}" builds on it, in '
                    f"{', '.join(conflict.files)}. Revert that first."
                ) from None
            for key in [key for key in works if key not in dropped]:
                tip = await self._undo(key, works[key], tip)
            if findings := await self._test(now, tip):
                raise WakefulError(f"It is not reverted: the tests fail without it.\n{findings}")
            reverted = dict.fromkeys(works, "Reverted by a person.")
            landing = self._landing(now, tip, moved, reverted, f"Reverted {', '.join(works)}.")
            if await self._move(now, landing):
                return TargetState(now.base_name, now.base, tip, now.base, tip)

    async def _survey(self) -> TargetState:
        heads = await self.mirror.fetch()
        name, base = base_of(self._project, self._project.settings, heads)
        query = "SELECT name, built_on, tip FROM targets WHERE project = $1 ORDER BY name"
        rows = await self._job.database.unfenced.read(lambda db: db.fetch(query, self._project.id))
        known = {row["name"]: RecordedTarget(*row) for row in rows}
        own = known.pop(self.name, RecordedTarget(self.name, None, None))
        deleted = tuple(t for t in known.values() if t.name not in heads and t.tip != t.built_on)
        if self.name not in heads and own.tip == own.built_on:
            return TargetState(name, base, None, None, None, deleted)
        return TargetState(name, base, heads.get(self.name), own.built_on, own.tip, deleted)

    async def _rebuild(self, now: TargetState, reset: bool) -> PendingPush:
        built_on = await self._obtain(now.built_on)
        if built_on is None and now.pushed:
            built_on = await history.merge_base(self.mirror, now.base, now.pushed)
        bases = [now.base, *await self._earlier_bases(now, built_on)]
        account = await self._account(now.pushed, bases, built_on)
        own = account.undelivered
        self.warnings += account.warnings
        reverted = await self._lost(
            now, own, bases, RecordedTarget(self.name, built_on, now.last_tip)
        )
        for left in now.deleted:
            reverted |= await self._lost_with(now, own, left)
        why = f"{now.base_name} took the work around it, and left this out."
        reverted |= dict.fromkeys(account.left_out, why)
        earlier = [*bases[1:], *filter(None, [built_on])]
        gone = await merge_detection.rewritten_away(self.mirror, now.base, earlier)
        why = f"{now.base_name} had this work, and was rewritten without it."
        reverted |= dict.fromkeys(sorted(gone - {key for c in own for key in c.keys}), why)
        if reset:
            why = "`wakeful sync --reset` took it off the target."
            reverted |= {key: why for commit in own for key in commit.keys}
            own = []
        try:
            tip, moved = await history.replay(self.mirror, own, now.base)
        except ReplayConflictError as conflict:
            rebase = f"git rebase --onto {now.base_name} {own[0].parents[0][:10]} {self.name}"
            raise CannotFollowError(
                f'{self.name} cannot follow {now.base_name}: "{conflict.commit.subject}" '
                f"conflicts with it in {', '.join(conflict.files)}. Settle that with `{rebase}` "
                "and switch back to your branch, or give up the undelivered work with "
                "`wakeful sync --reset`."
            ) from None
        if findings := await self._test(now, tip):
            raise CannotFollowError(
                f"{self.name} cannot follow {now.base_name}: the tests fail on the two together. "
                "Mend that on either branch, or give up the undelivered work with "
                f"`wakeful sync --reset`.\n{findings}"
            )
        message = f"{self.name} now builds on {now.base_name} at {now.base[:10]}."
        return self._landing(now, tip, moved, reverted, message if tip != now.tip else None)

    async def _account(
        self, tip: Sha | None, bases: Sequence[Sha], built_on: Sha | None
    ) -> MergeStatus:
        if tip is None:
            return MergeStatus()
        own = await history.own_commits(self.mirror, tip, [*bases, *filter(None, [built_on])])
        return (
            await merge_detection.detect_merged(self.mirror, own, bases, own[0].parents[0])
            if own
            else MergeStatus()
        )

    async def _lost(
        self, now: TargetState, own: Sequence[Commit], bases: Sequence[Sha], left: RecordedTarget
    ) -> dict[str, str]:
        """The tasks that a person took off a target, or deleted with it, and never merged."""
        last = await self._obtain(left.tip)
        if last is None or await self.mirror.contains(now.tip, last):
            return {}
        present = {key for commit in own for key in commit.keys}
        how = "moved" if now.pushed and left.name == self.name else "deleted"
        why = f"{left.name} was {how} by hand, and {now.base_name} does not hold this work."
        return {
            key: why
            for commit in (await self._account(last, bases, left.built_on)).undelivered
            for key in set(commit.keys) - present
            if not await self.mirror.has_change(now.tip, since=commit.parents[0], change=commit.sha)
        }

    async def _lost_with(
        self, now: TargetState, own: Sequence[Commit], left: RecordedTarget
    ) -> dict[str, str]:
        """The same for an earlier target. It may have gone into an earlier base, or this target."""
        built_on, tip = await self._obtain(left.built_on), await self._obtain(left.tip)
        if tip is None or await history.is_on_user_branch(self.mirror, tip):
            return {}
        if built_on and await self.mirror.has_change(now.tip, since=built_on, change=tip):
            return {}
        bases = [now.base, *await self._earlier_bases(now, built_on)]
        return await self._lost(now, own, bases, RecordedTarget(left.name, built_on, tip))

    async def _earlier_bases(self, now: TargetState, built_on: Sha | None) -> list[Sha]:
        """Where base has been since the last build. It may have taken work and been rewritten."""
        tips = await earlier_tips(self._project.remote, now.base_name)
        since: list[Sha] = []
        for tip in tips[: tips.index(built_on)] if built_on in tips else ():
            # A step that base took back, such as a merge that was undone, delivered nothing.
            since = since[: since.index(tip) + 1] if tip in since else [*since, tip]
        found = [await self._obtain(tip) for tip in since[:_MOST_EARLIER_TIPS]]
        return [tip for tip in found if tip]

    async def _obtain(self, commit: Sha | None) -> Sha | None:
        """The commit, if it is still to be had."""
        if commit:
            with suppress(GitError):
                await self._job.restore(commit)
                return commit
        return None

    async def _undo(self, key: str, work: Snapshot, tip: Sha) -> Sha:
        if await self._obtain(work.commit) is None:
            raise WakefulError(f"{key} cannot be reverted: the commit that it built on is gone.")
        merge = await self.mirror.merge(since=work.commit, change=work.base, onto=tip)
        if merge.conflicts:
            files = ", ".join(merge.conflicts)
            raise WakefulError(f"{key} cannot be reverted: later changes build on it, in {files}.")
        return await self.mirror.commit(merge.tree, tip, f"Revert {key}\n\nWakeful-Revert: {key}\n")

    async def _test(self, now: TargetState, tip: Sha) -> str | None:
        """The findings, if the tests fail on a tree that is neither base's nor the old target's."""
        if await self.mirror.tree(tip) in [await self.mirror.tree(c) for c in (now.base, now.tip)]:
            return None
        result = await run_check(self._job, lambda bench: retest(bench, _REBUILD, now.base, tip))
        return None if result.passed else submitted_task.findings([result])

    def _landing(
        self,
        now: TargetState,
        tip: Sha,
        moved: dict[str, Sha],
        reverted: dict[str, str],
        message: str | None,
    ) -> PendingPush:
        return PendingPush(
            target=self.name,
            expected=now.pushed,
            commit=tip,
            built_on=now.base,
            moved=moved,
            reverted=reverted,
            forgotten=[left.name for left in now.deleted],
            message=message,
        )

    async def _move(self, now: TargetState, landing: PendingPush) -> bool:
        """False if somebody else moved the target first."""
        needs_push = landing.commit != now.tip
        if needs_push:
            await pushing.refuse_if_checked_out(self._project, self.name)
        bundle = None
        if landing.commit != now.base:
            bundle = await self.mirror.bundle(landing.commit, now.base)

        async def write(tx: UnitOfWork) -> None:
            if bundle:
                await bundles.save(tx.db, tx.project.id, bundle)
            if not needs_push:
                await pushing.note_down(tx, landing)
            elif not await pushing.stored(tx):
                tx.step = "store_landing"
                await pushing.store(tx, landing)

        await self._job.database.write(write, lock_project=True)
        return not needs_push or await pushing.complete_push(
            self._job, self._project, landing, inherited=False
        )
