"""Finds the open pull requests that a change cannot be merged with, before a person does."""

from collections.abc import Awaitable, Callable

from msgspec import Struct

from wakeful.domain.gate_results import GateResult
from wakeful.domain.model import Sha, Snapshot
from wakeful.domain.transitions import verdicts
from wakeful.git.command import fields
from wakeful_gates.delivery.pull_requests.context import PullContext, awaits_person
from wakeful_gates.review import submitted_task

Retest = Callable[[Sha, Sha], Awaitable[GateResult]]

_OUTDATED = "It fails on today's base, together with the pull requests before it."


class Collision(Struct, frozen=True):
    tasks: list[int]
    """The change is to be stacked on these."""
    verdict: verdicts.SendBackVerdict
    results: list[GateResult] = []


async def find(context: PullContext, task: int, work: Snapshot, retest: Retest) -> Collision | None:
    """Merge all that is open in the order in which it was opened, then the change, and test."""
    mirror, failing = context.mirror, set[int]()

    async def test_on(onto: Sha) -> GateResult:
        tree = (await mirror.merge(since=work.base, change=work.commit, onto=onto)).tree
        return await retest(onto, await mirror.commit(tree, onto, "Together\n"))

    while others := _sound(context, task, failing):
        merged, tips = await _merge_all(context, task, others)
        merge = await mirror.merge(since=work.base, change=work.commit, onto=tips[-1])
        if merge.conflicts:
            culprits = [
                other for other in merged if await _touches(context, other, merge.conflicts)
            ]
            conflict = verdicts.Conflicted(
                submitted_task.paths(merge.conflicts), await _named(context, culprits)
            )
            # What is wrong with base alone is met when the branch is next restacked.
            return Collision(culprits, conflict) if culprits else None
        if not merged or (failure := await test_on(tips[-1])).passed:
            return None
        good, bad = -1, len(merged)
        while bad - good > 1:
            middle = (good + bad) // 2
            if (result := await test_on(tips[middle])).passed:
                good = middle
            else:
                bad, failure = middle, result
        if bad == 0:
            return None
        culprit = merged[good]
        alone = await context.retest(await context.spec(culprit), tips[good], tips[bad])
        if alone.passed:
            lead = f"It passed alone, and fails together with {await _named(context, [culprit])}."
            return Collision(
                [culprit], verdicts.Rejected(submitted_task.findings([failure], lead)), [failure]
            )
        failing.add(culprit)
        if awaits_person(await context.task(culprit), pull := context.stack.pulls[culprit]):
            rejected = verdicts.Rejected(submitted_task.findings([alone], _OUTDATED))
            await context.send_back(pull, rejected, fails=_OUTDATED)
    return None


def _sound(context: PullContext, task: int, failing: set[int]) -> list[int]:
    """The other pull requests, less those that fail by themselves and what stands on them."""
    stack, sound = context.stack, list[int]()
    left_out = set(failing)
    for other in stack.others(task):
        revision = stack.revision(other)
        assert revision
        passed = all(result.passed for result in revision.results)
        if other in left_out or not passed or left_out.intersection(stack.parents(other)):
            left_out.add(other)
        elif not stack.pulls[other].merged_into:
            sound.append(other)
    return sound


async def _merge_all(
    context: PullContext, task: int, others: list[int]
) -> tuple[list[int], list[Sha]]:
    """Those that merge; and base with what the task stands on, and then with each in turn."""
    tip = context.base
    for ancestor in context.stack.ancestors(task):
        tip, _ = await context.builder.add(ancestor, tip)
    merged, tips = [], [tip]
    for other in others:
        tip, conflicts = await context.builder.add(other, tip)
        if not conflicts:
            merged.append(other)
            tips.append(tip)
    return merged, tips


async def _touches(context: PullContext, task: int, paths: list[str]) -> bool:
    revision = await context.builder.obtain(task)
    options = ("-r", "-z", "--name-only", "--no-renames")
    changed = await context.mirror.git(
        "diff-tree", *options, revision.start_point.commit, revision.head
    )
    return not set(paths).isdisjoint(fields(changed))


async def _named(context: PullContext, tasks: list[int]) -> str:
    keys = [(await context.task(task)).key for task in tasks[:10]]
    return f"the unmerged work of {', '.join(keys)}"
