"""Finds the open pull requests that a change cannot be merged with, before a person does."""

from collections.abc import Awaitable, Callable

from msgspec import Struct

from wakeful.evidence import GateResult
from wakeful.git.command import fields
from wakeful.machine import verdicts
from wakeful.model import Sha, Work
from wakeful_gates import cases
from wakeful_gates.pulls.desk import Desk

Retest = Callable[[Sha, Sha], Awaitable[GateResult]]


class Collision(Struct, frozen=True):
    tasks: list[int]
    """The change is to be stacked on these."""
    verdict: verdicts.Objection
    results: list[GateResult] = []


async def find(desk: Desk, task: int, work: Work, retest: Retest) -> Collision | None:
    """Merge all that is open in the order in which it was opened, then the change, and test."""
    stack, mirror = desk.stack, desk.mirror
    if not (others := stack.others(task)):
        return None
    tip, steps = desk.base, list[tuple[int, Sha]]()
    for each in [*stack.ancestors(task), *others]:
        tip, conflicts = await desk.stacker.add(each, tip)
        if each in others and not conflicts:
            steps.append((each, tip))

    merge = await mirror.merge(since=work.base, change=work.commit, onto=tip)
    if merge.conflicts:
        culprits = [other for other, _ in steps if await _touches(desk, other, merge.conflicts)]
        verdict = verdicts.Conflicted(cases.paths(merge.conflicts), await _named(desk, culprits))
        # A conflict with base alone is met when the branch is next restacked.
        return Collision(culprits, verdict) if culprits else None

    async def test_on(onto: Sha) -> GateResult:
        tree = (await mirror.merge(since=work.base, change=work.commit, onto=onto)).tree
        return await retest(onto, await mirror.commit(tree, onto, "Together\n"))

    if not steps or (failure := await test_on(tip)).passed:
        return None
    passing, failing = -1, len(steps) - 1
    while failing - passing > 1:
        middle = (passing + failing) // 2
        if (result := await test_on(steps[middle][1])).passed:
            passing = middle
        else:
            failing, failure = middle, result
    culprits = [steps[failing][0]]
    lead = f"It passed alone, and fails together with {await _named(desk, culprits)}."
    return Collision(culprits, verdicts.Rejected(cases.findings([failure], lead)), [failure])


async def _touches(desk: Desk, task: int, paths: list[str]) -> bool:
    revision = await desk.stacker.obtain(task)
    options = ("-r", "-z", "--name-only", "--no-renames")
    changed = await desk.mirror.git("diff-tree", *options, revision.footing.commit, revision.head)
    return not set(paths).isdisjoint(fields(changed))


async def _named(desk: Desk, tasks: list[int]) -> str:
    keys = [(await desk.task(task)).key for task in tasks[:10]]
    return f"the unmerged work of {', '.join(keys)}"
