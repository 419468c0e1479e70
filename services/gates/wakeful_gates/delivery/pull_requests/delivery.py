"""Delivery as pull requests: pushes a task's branch, which frees its agent, and opens one."""

from functools import partial

from wakeful.branching.pull_stacks import PullStack
from wakeful.db import pulls, tasks
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.model import Submission
from wakeful.domain.pulls import StoredPull
from wakeful.domain.transitions import projects
from wakeful.foundation.errors import WakefulError
from wakeful.git.workspace import resolve_base
from wakeful.runtime.job_context import JobContext
from wakeful_gates.delivery import committing
from wakeful_gates.delivery.forge.clients import ForgeClients
from wakeful_gates.delivery.pull_requests import lifecycle, publishing, pushing
from wakeful_gates.delivery.pull_requests.context import PullContext
from wakeful_gates.delivery.pull_requests.reconcile import reconcile_all, reconcile_one
from wakeful_gates.delivery.pull_requests.store import PullStore
from wakeful_gates.queries.requests import Answer
from wakeful_gates.submissions import SubmittedTask


class PullRequestDelivery:
    def __init__(self, job: JobContext, forges: ForgeClients) -> None:
        self._job = job
        self._forges = forges

    async def deliver(self, submitted: SubmittedTask) -> None:
        """Push the task to its branch and open its pull request, or send it back."""
        job, task = self._job, submitted.task.id

        # Load. Its pull request, or one that it is stacked on, may have been merged or closed.
        forge = await self._forges.get(job.project)
        stack, related = await job.database.read(lambda tx: _load_related(tx, task))
        open_before = set(stack.pulls)
        store = PullStore(job, forge, stack)
        await lifecycle.record_merges_and_closes(store, related)
        await store.reload_stack(task)
        if Submission.of(await store.load_task(task)) != submitted.submission:
            return  # That has finished or cancelled the task.
        context = await PullContext.fetch(store)

        # Decide.
        recorder = submitted.new_recorder()
        plan = await publishing.plan_publication(context, submitted, recorder)
        recorder.close()

        # Act: store the push, make it, and open or update the pull request.
        store_plan = partial(publishing.store_plan, submitted=submitted, plan=plan)
        pull = await job.database.write(store_plan, lock_project=True, recorders=[recorder])
        if pull and pull.pending_push:
            pull = await pushing.complete_push(context, pull)
            async with context.noting_problems(pull):
                await reconcile_one(context, pull)
        await _restore_poll_schedule(context, task, open_before)

    async def sync(self, *, reset: bool) -> Answer:
        """Sign and describe the open pull requests. The poll before this has done the rest."""

        async def describe(tx: UnitOfWork) -> str:
            open_pulls = await pulls.all_open(tx.db, tx.project.id)
            count = sum(pull.number is not None and not pull.merged_into for pull in open_pulls)
            lines = [f"Up to date with the forge. Open pull requests: {count:,}."]
            for pull in open_pulls:
                task = await tasks.load(tx.db, tx.project.id, pull.task)
                if pull.problem:
                    lines.append(f"{task.key}: {pull.problem}")
                elif pull.number and task.status == "todo":
                    advice = "do not merge it. `wakeful run` corrects it."
                    lines.append(f"{task.key} was sent back: {advice}")
                elif pull.number and task.status == "blocked":
                    lines.append(f"{task.key} is blocked: see `wakeful report`.")
            return "\n".join(lines)

        warnings = await self._sign_branches()
        return Answer(await self._job.database.read(describe), warnings=warnings)

    async def _sign_branches(self) -> list[str]:
        """Make the unsigned commits again, if the key works. Otherwise return a warning."""
        job = self._job
        heads = await job.mirror.latest_heads()
        committer = await committing.load_committer(job)
        if not committer.config.signs:
            return []
        _, base = resolve_base(job.project, job.project.settings, heads)
        if problem := await committer.try_key(base):
            return [f"Your key cannot sign without you, so no pull request was signed. {problem}"]
        await committing.set_unsigned_warning(job, None)
        await reconcile_all(job, await self._forges.get(job.project), sign=True)
        return []

    def check_unmerged_target(self, target: str, base: str) -> None:
        raise WakefulError(
            f"{target} holds work that {base} lacks, and pull requests would be made without it. "
            "Bring it in first, with `wakeful merge`."
        )


async def _load_related(tx: UnitOfWork, task: int) -> tuple[PullStack, list[StoredPull]]:
    """Read the stack, and list the pull requests that the task is stacked on, then its own."""
    stack = await PullStack.read(tx.db, tx.project.id, task)
    related = [stack.pulls[ancestor] for ancestor in stack.ancestors(task)]
    own = await pulls.load(tx.db, task)
    if own and (own.state == "open" or (own.state == "closed" and own.number)):
        related.append(own)
    return stack, related


async def _restore_poll_schedule(context: PullContext, task: int, open_before: set[int]) -> None:
    """Undo the request for a poll that `store_pull` makes, unless that poll is needed.

    It is if another pull request is affected, or an activation has asked for a poll meanwhile.
    """
    stack, before = context.stack, context.job.project
    none_has_ended = open_before <= stack.pulls.keys()
    has_children = any(task in stack.parents(other) for other in stack.pulls)

    async def restore(tx: UnitOfWork) -> None:
        if before.polling and tx.project.activations == before.activations:
            await tx.apply(projects.schedule_poll(tx.project, before.polling.next_poll))

    if none_has_ended and not has_children:
        await context.write(restore)
