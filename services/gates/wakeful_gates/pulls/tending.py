"""One look at the forge: every open pull request, parents first."""

import time
from collections.abc import Awaitable, Callable

from msgspec.structs import replace

from wakeful.environment import forge_poll_seconds
from wakeful.errors import NotFoundError, WakefulError
from wakeful.git.command import RemoteError
from wakeful.store.pulls import Pull
from wakeful_gates.forges import ForgeAwayError, TokenError
from wakeful_gates.pulls import contact, fates, hearing, restacking, showing
from wakeful_gates.pulls.desk import Desk, awaits_person


async def tend(desk: Desk) -> None:
    began = time.monotonic()
    await desk.forge.verify()
    await desk.read_stack()
    for pull in list(desk.stack.pulls.values()):
        await guarded(desk, pull, fates.observe)
    asking = time.monotonic() - began
    await desk.read_stack()
    if desk.stack.pulls:
        # Fetched after the pull requests were seen, base holds each one that was merged.
        await desk.fetch()
    for task in desk.stack.in_order(desk.stack.pulls):
        if found := desk.stack.pulls.get(task):
            await guarded(desk, found, tend_one)
    await showing.tell_outcomes(desk)
    # However many are open, most of the lander's time is left for new work.
    pause = max(forge_poll_seconds(), 10 * asking)
    await desk.write(lambda tx: contact.note_look(tx, pause))


async def tend_one(desk: Desk, pull: Pull) -> Pull:
    async def waits() -> bool:
        return pull.state == "open" and awaits_person(await desk.task(pull.task), pull)

    if pull.revision is None:
        return await desk.save(replace(pull, unsettled=False))
    if missing := desk.stack.missing(pull.task):
        raise WakefulError(f"It comes after {missing[0].key}, which is {missing[0].status}.")
    if pull.number:
        # Before any tests: merged while it names a dead parent's branch, it would miss base.
        pull = await showing.show(desk, pull)
    for step in (restacking.adopt, restacking.restack):
        if await waits():
            pull = await step(desk, pull)
    if pull.state != "open":
        await desk.read_stack()
        return pull
    pull = await showing.show(desk, pull)
    if await waits():
        pull = await hearing.hear(desk, pull, await desk.now())
    else:
        pull = replace(pull, unsettled=False)
    return await desk.save(replace(pull, problem=None))


async def guarded(desk: Desk, pull: Pull, step: Callable[[Desk, Pull], Awaitable[Pull]]) -> None:
    try:
        await step(desk, pull)
    except (ForgeAwayError, TokenError, RemoteError, NotFoundError):
        raise
    except WakefulError as error:
        await desk.note_problem(desk.stack.pulls.get(pull.task, pull), str(error))
