"""Finds the open pull requests that a change conflicts or fails with, before a person does."""

from collections.abc import Awaitable, Callable

from msgspec import Struct

from wakeful.branching.pull_stacks import PullStack
from wakeful.domain.gate_results import GateResult
from wakeful.domain.model import Sha, Snapshot
from wakeful.domain.transitions import verdicts
from wakeful_gates.checks.diff import list_changed_paths
from wakeful_gates.delivery.pull_requests.context import PullContext
from wakeful_gates.review.findings import rejection

Retest = Callable[[Sha, Sha], Awaitable[GateResult]]
"""Runs the tests. It takes the commit that the change was put on, and the resulting commit."""

_OUTDATED = "It fails on today's base, together with the pull requests before it."


class CrossPrConflict(Struct, frozen=True):
    tasks: list[int]
    """The tasks on which the change must be stacked."""
    verdict: verdicts.SendBackVerdict
    results: list[GateResult] = []


async def find_conflict(
    context: PullContext, task: int, work: Snapshot, retest: Retest
) -> CrossPrConflict | None:
    """Merge all open pull requests in the order they were opened, then the change, and test.

    A failure is bisected. If the pull request that causes it also fails without the change, that
    one is sent back to its coder, and the search goes on without it.
    """
    mirror, broken = context.job.mirror, set[int]()

    async def test_on(onto: Sha) -> GateResult:
        tree = (await mirror.merge(since=work.base, change=work.commit, onto=onto)).tree
        return await retest(onto, await mirror.commit(tree, onto, "Together\n"))

    while others := _passing_others(context.stack, task, broken):
        merged, tips = await _merge_all(context, task, others)
        merge = await mirror.merge(since=work.base, change=work.commit, onto=tips[-1])
        if merge.conflicts:
            culprits = [each for each in merged if await _touches(context, each, merge.conflicts)]
            verdict = verdicts.Conflicted(merge.conflicts, await _describe(context, culprits))
            # A conflict with base alone is found when the branch is next restacked.
            return CrossPrConflict(culprits, verdict) if culprits else None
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
            return None  # It fails with none of the others merged.

        culprit = merged[good]
        alone = await context.retest(await context.load_spec(culprit), tips[good], tips[bad])
        if alone.passed:
            other = await _describe(context, [culprit])
            lead = f"It passed alone, and fails together with {other}."
            return CrossPrConflict([culprit], rejection(failure, lead), [failure])
        broken.add(culprit)
        pull = context.stack.pulls[culprit]
        if pull.awaits_merge(await context.load_task(culprit)):
            await context.send_back(pull, rejection(alone, _OUTDATED), qa_failure=_OUTDATED)
    return None


def _passing_others(stack: PullStack, task: int, broken: set[int]) -> list[int]:
    """List the unrelated pull requests, without those that fail and those stacked on them."""
    passing, left_out = list[int](), set(broken)
    for other in stack.unrelated(task):
        revision = stack.revision(other)
        assert revision
        passed = all(result.passed for result in revision.results)
        if other in left_out or not passed or left_out.intersection(stack.parents(other)):
            left_out.add(other)
        elif not stack.pulls[other].merged_into:
            passing.append(other)
    return passing


async def _merge_all(
    context: PullContext, task: int, others: list[int]
) -> tuple[list[int], list[Sha]]:
    """Merge the others one by one onto base and the task's ancestors, skipping any conflicts.

    Return those that merged, and the commits: the one before the first merge, and one after each.
    """
    tip = context.base
    for ancestor in context.stack.ancestors(task):
        tip, _ = await context.builder.apply_change(ancestor, tip)
    merged, tips = [], [tip]
    for other in others:
        tip, conflicts = await context.builder.apply_change(other, tip)
        if not conflicts:
            merged.append(other)
            tips.append(tip)
    return merged, tips


async def _touches(context: PullContext, task: int, paths: list[str]) -> bool:
    change = (await context.builder.restore_revision(task)).start_to_head
    return not set(paths).isdisjoint(await list_changed_paths(context.job.mirror, change))


async def _describe(context: PullContext, tasks: list[int]) -> str:
    keys = [(await context.load_task(task)).key for task in tasks[:10]]
    return f"the unmerged work of {', '.join(keys)}"
