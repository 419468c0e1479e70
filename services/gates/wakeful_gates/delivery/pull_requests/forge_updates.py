"""Opens or updates a task's pull request, and sets the statuses on its head."""

import hashlib

import msgspec
from msgspec.structs import replace

from wakeful.domain.pulls import Revision, StoredPull
from wakeful.forges.errors import RejectedError
from wakeful.foundation import failpoints
from wakeful_gates.delivery.forge import templates
from wakeful_gates.delivery.forge.statuses import STATUS_PREFIX, set_statuses
from wakeful_gates.delivery.pull_requests.context import PullContext
from wakeful_gates.queries.delivered_tasks import issues_of

_UNTESTED = "What it builds on has changed, and it has not been tested there yet."
_UNREVIEWED = "Not reviewed: the reviewer sees a person's commits only in the task's next round."


async def open_or_update_pull_request(context: PullContext, pull: StoredPull) -> StoredPull:
    """Open the pull request, or update its text, base and statuses.

    Nothing is sent unless it has changed on our side, so a person's edits stay until then.
    """
    revision, stack, forge = pull.revision, context.stack, context.forge
    assert revision
    if revision.empty or pull.branch not in context.heads:
        return pull
    spec = await context.load_spec(pull.task)
    issues = await context.read(lambda tx: issues_of(tx.db, tx.project.id, [spec.key]))
    parents = [stack.pulls[parent] for parent in stack.ancestors(pull.task)]
    parent_urls = [parent.url for parent in parents if parent.url and not parent.merged_into]
    base, title = _branch_to_merge_into(context, revision), templates.title(spec.title)
    body = templates.task_body(spec, pull, issues[spec.key], parent_urls, context.base_name)
    stale = stack.parents_moved(pull.task) and all(result.passed for result in revision.results)
    content = msgspec.json.encode([revision.head, base, title, body, stale])
    digest = hashlib.sha256(content).hexdigest()
    if pull.number and digest == pull.sent_digest:
        return pull

    only_statuses = f"statuses {digest}"
    if pull.sent_digest != only_statuses:
        await _set_all_statuses(context, revision, stale)
    if pull.number:
        try:
            await forge.edit_pull(pull.number, base=base, title=title, body=body)
        except RejectedError:
            # Each poll tries the edit again, and GitHub limits how often a status can be set.
            await context.save(replace(pull, sent_digest=only_statuses))
            raise
        return await context.save(replace(pull, sent_digest=digest))
    with failpoints.around("open_pull"):
        opened = await forge.open_pull(branch=pull.branch, base=base, title=title, body=body)
    pull = replace(pull, number=opened.number, url=opened.url, sent_digest=digest)
    return await context.announce(pull, "pr.published", opened.url)


async def answer_merge_queue(context: PullContext, pull: StoredPull) -> StoredPull:
    """Repeat the gates' results on the commit that GitHub's merge queue has made for this pull.

    The queue wants every required status on its own commit, and gives up if one does not come.
    """
    revision = pull.revision
    assert revision
    if context.heads.get(pull.branch) != revision.head or context.stack.parents_moved(pull.task):
        return pull
    prefix = f"gh-readonly-queue/{context.base_name}/pr-{pull.number}-"
    for branch, commit in context.heads.items():
        if branch.startswith(prefix) and commit not in pull.handled_feedback:
            summary = f"The result for {revision.head[:10]}. It was not run again on this merge."
            results = [replace(result, summary=summary) for result in revision.results]
            await set_statuses(context.forge, commit, results)
            handled = [*pull.handled_feedback, commit]
            pull = await context.save(replace(pull, handled_feedback=handled))
    return pull


async def _set_all_statuses(context: PullContext, revision: Revision, stale: bool) -> None:
    forge, head, results = context.forge, revision.head, revision.results
    await set_statuses(forge, head, [r for r in results if not stale or r.gate != "qa"])
    if stale:
        await forge.set_status(head, f"{STATUS_PREFIX}qa", "pending", _UNTESTED)
    reviewed = any(result.gate == "review" for result in results)
    if revision.has_human_commits and not reviewed and context.job.project.settings.review != "off":
        await forge.set_status(head, f"{STATUS_PREFIX}review", "pending", _UNREVIEWED)


def _branch_to_merge_into(context: PullContext, revision: Revision) -> str:
    """Return the nearest branch below it in the stack that is still on its way to base."""
    for task in reversed(context.stack.in_order(filter(None, [revision.start_point.parent]))):
        parent = context.stack.pulls.get(task)
        if parent and not parent.merged_into and parent.branch in context.heads:
            return parent.branch
    return context.base_name
