"""One look at the forge: every open pull request, parents first."""

import time
from collections.abc import Awaitable, Callable

from msgspec.structs import replace

from wakeful.db import pulls
from wakeful.domain.pulls import Pull
from wakeful.forges import ForgeUnavailableError, TokenError
from wakeful.foundation.errors import NotFoundError, WakefulError
from wakeful.git.command import RemoteError
from wakeful.settings.environment import forge_poll_seconds
from wakeful_gates.delivery.forge import backoff
from wakeful_gates.delivery.pull_requests import (
    feedback,
    forge_updates,
    human_commits,
    lifecycle,
    restacking,
)
from wakeful_gates.delivery.pull_requests.context import PullContext, awaits_person


async def tend(context: PullContext) -> None:
    began = time.monotonic()
    await context.forge.verify()
    await context.read_stack()
    for pull in list(context.stack.pulls.values()):
        await guarded(context, pull, lifecycle.observe)
    for pull in await context.read(lambda tx: pulls.recently_closed(tx.db, tx.project.id)):
        await guarded(context, pull, lifecycle.reconsider)
    asking = time.monotonic() - began
    await context.read_stack()
    if context.stack.pulls:
        # Fetched after the pull requests were seen, base holds each one that was merged.
        await context.fetch()
    for task in context.stack.in_order(context.stack.pulls):
        if found := context.stack.pulls.get(task):
            await guarded(context, found, tend_one)
    await forge_updates.tell_outcomes(context)
    # However many are open, most of the lander's time is left for new work.
    pause = max(forge_poll_seconds(), 10 * asking)
    await context.write(lambda tx: backoff.note_look(tx, pause), lock_project=True)


async def tend_one(context: PullContext, pull: Pull) -> Pull:
    async def waits() -> bool:
        return awaits_person(await context.task(pull.task), pull)

    if pull.merged_into:
        pull = await lifecycle.follow_host(context, pull)
    if pull.revision and not pull.merged_into:
        if missing := context.stack.missing(pull.task):
            raise WakefulError(f"It comes after {missing[0].key}, which is {missing[0].status}.")
        if pull.number:
            # Before any tests: merged while it names a dead parent's branch, it would miss base.
            pull = await forge_updates.show(context, pull)
        pull = await human_commits.adopt(context, pull)
        if await waits():
            pull = await restacking.restack(context, pull)
    if pull.state != "open":
        await context.read_stack()
        return pull
    if pull.revision and not pull.merged_into:
        pull = await forge_updates.show(context, pull)
        if await waits():
            return await context.save(replace(await feedback.hear(context, pull), problem=None))
    return await context.save(replace(pull, awaits_forge=False, problem=None))


async def guarded(
    context: PullContext, pull: Pull, step: Callable[[PullContext, Pull], Awaitable[Pull]]
) -> None:
    try:
        await step(context, pull)
    except (ForgeUnavailableError, TokenError, RemoteError, NotFoundError):
        raise
    except WakefulError as error:
        await context.note_problem(context.stack.pulls.get(pull.task, pull), str(error))


async def account(context: PullContext) -> str:
    """What a look has left, for a person."""
    live = [pull for pull in context.stack.pulls.values() if pull.number and not pull.merged_into]
    lines = [f"Up to date with the forge. Open pull requests: {len(live):,}."]
    for pull in context.stack.pulls.values():
        task = await context.task(pull.task)
        if pull.problem:
            lines.append(f"{task.key}: {pull.problem}")
        elif pull.number and task.status == "todo":
            lines.append(f"{task.key} was sent back: do not merge it. `wakeful run` corrects it.")
        elif pull.number and task.status == "blocked":
            lines.append(f"{task.key} is blocked: see `wakeful report`.")
    return "\n".join(lines)
