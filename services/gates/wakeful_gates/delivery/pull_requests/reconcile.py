"""One look at the forge: every open pull request, parents first."""

import time
from collections.abc import Awaitable, Callable

from msgspec.structs import replace

from wakeful.db import pulls
from wakeful.db.pulls import Pull
from wakeful.forges import ForgeAwayError, TokenError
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
from wakeful_gates.delivery.pull_requests.context import Desk, awaits_person


async def tend(desk: Desk) -> None:
    began = time.monotonic()
    await desk.forge.verify()
    await desk.read_stack()
    for pull in list(desk.stack.pulls.values()):
        await guarded(desk, pull, lifecycle.observe)
    for pull in await desk.read(lambda tx: pulls.lately_closed(tx.db, tx.project.id)):
        await guarded(desk, pull, lifecycle.reconsider)
    asking = time.monotonic() - began
    await desk.read_stack()
    if desk.stack.pulls:
        # Fetched after the pull requests were seen, base holds each one that was merged.
        await desk.fetch()
    for task in desk.stack.in_order(desk.stack.pulls):
        if found := desk.stack.pulls.get(task):
            await guarded(desk, found, tend_one)
    await forge_updates.tell_outcomes(desk)
    # However many are open, most of the lander's time is left for new work.
    pause = max(forge_poll_seconds(), 10 * asking)
    await desk.write(lambda tx: backoff.note_look(tx, pause))


async def tend_one(desk: Desk, pull: Pull) -> Pull:
    async def waits() -> bool:
        return awaits_person(await desk.task(pull.task), pull)

    if pull.inside:
        pull = await lifecycle.follow_host(desk, pull)
    if pull.revision and not pull.inside:
        if missing := desk.stack.missing(pull.task):
            raise WakefulError(f"It comes after {missing[0].key}, which is {missing[0].status}.")
        if pull.number:
            # Before any tests: merged while it names a dead parent's branch, it would miss base.
            pull = await forge_updates.show(desk, pull)
        pull = await human_commits.adopt(desk, pull)
        if await waits():
            pull = await restacking.restack(desk, pull)
    if pull.state != "open":
        await desk.read_stack()
        return pull
    if pull.revision and not pull.inside:
        pull = await forge_updates.show(desk, pull)
        if await waits():
            return await desk.save(replace(await feedback.hear(desk, pull), problem=None))
    return await desk.save(replace(pull, unsettled=False, problem=None))


async def guarded(desk: Desk, pull: Pull, step: Callable[[Desk, Pull], Awaitable[Pull]]) -> None:
    try:
        await step(desk, pull)
    except (ForgeAwayError, TokenError, RemoteError, NotFoundError):
        raise
    except WakefulError as error:
        await desk.note_problem(desk.stack.pulls.get(pull.task, pull), str(error))


async def account(desk: Desk) -> str:
    """What a look has left, for a person."""
    live = [pull for pull in desk.stack.pulls.values() if pull.number and not pull.inside]
    lines = [f"Up to date with the forge. Open pull requests: {len(live):,}."]
    for pull in desk.stack.pulls.values():
        task = await desk.task(pull.task)
        if pull.problem:
            lines.append(f"{task.key}: {pull.problem}")
        elif pull.number and task.status == "todo":
            lines.append(f"{task.key} was sent back: do not merge it. `wakeful run` corrects it.")
        elif pull.number and task.status == "blocked":
            lines.append(f"{task.key} is blocked: see `wakeful report`.")
    return "\n".join(lines)
