"""Tells the forge: a branch's statuses and pull request, and the tasks that are blocked or done."""

import hashlib
from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.gate_results import GateResult
from wakeful.domain.issues import issue_number
from wakeful.domain.model import Sha
from wakeful.domain.pulls import Pull, Revision
from wakeful.domain.transitions.transition import Event
from wakeful.forges import ForgeError, ForgeUnavailableError, TokenError
from wakeful.foundation import failpoints
from wakeful.foundation.text import one_line
from wakeful_gates.delivery.forge import templates
from wakeful_gates.delivery.pull_requests.context import PullContext

STATUS_PREFIX = "wakeful/"
_UNREVIEWED = "Not reviewed: the reviewer sees a person's commits only in the task's next round."


async def show(context: PullContext, pull: Pull) -> Pull:
    """Only a change on our side is sent, so what a person edits stays until then."""
    revision, stack = pull.revision, context.stack
    assert revision
    if revision.empty or pull.branch not in context.heads:
        return pull
    parents = [stack.pulls[parent] for parent in stack.ancestors(pull.task)]
    base, results = _base(context, revision), revision.results
    stale = stack.has_moved_beneath(pull.task) and all(result.passed for result in results)
    spec = await context.spec(pull.task)
    issue = await context.read(lambda tx: _issue_of(tx, pull.task))
    title = templates.title(spec.title)
    body = templates.task_body(
        spec,
        pull,
        issue,
        [p.url for p in parents if p.url and not p.merged_into],
        context.base_name,
    )
    shown = hashlib.sha256(
        msgspec.json.encode([revision.head, base, title, body, stale])
    ).hexdigest()
    if pull.number and shown == pull.sent_digest:
        return pull
    await set_statuses(context, revision.head, [r for r in results if not stale or r.gate != "qa"])
    if stale:
        waiting = "What it stands on has changed, and it has yet to be tested there."
        await context.forge.set_status(revision.head, f"{STATUS_PREFIX}qa", "pending", waiting)
    reviewed = any(result.gate == "review" for result in results)
    if revision.has_human_commits and not reviewed and context.project.settings.review != "off":
        await context.forge.set_status(
            revision.head, f"{STATUS_PREFIX}review", "pending", _UNREVIEWED
        )
    if pull.number:
        await context.forge.edit_pull(pull.number, base=base, title=title, body=body)
        return await context.save(replace(pull, sent_digest=shown))
    with failpoints.around("open_pull"):
        opened = await context.forge.open_pull(
            branch=pull.branch, base=base, title=title, body=body
        )
    pull = replace(pull, number=opened.number, url=opened.url, sent_digest=shown)
    return await context.announce(pull, "pr.published", opened.url)


def _base(context: PullContext, revision: Revision) -> str:
    """The nearest branch beneath it that is still on its way to base."""
    for task in reversed(context.stack.in_order(filter(None, [revision.start_point.parent]))):
        under = context.stack.pulls.get(task)
        if under and not under.merged_into and under.branch in context.heads:
            return under.branch
    return context.base_name


async def set_statuses(context: PullContext, commit: Sha, results: Sequence[GateResult]) -> None:
    for result in results:
        name = f"{STATUS_PREFIX}{result.gate.lower()}"
        summary = one_line(result.summary)
        await context.forge.set_status(
            commit, name, "success" if result.passed else "failure", summary
        )


async def tell_outcomes(context: PullContext) -> None:
    """Comment where a task is blocked, and close the issue of one that is merged."""
    rows = await context.read(
        lambda tx: tx.db.fetch(
            """SELECT id, key, status, changed_at, block_reason, question, source, file_key,
                      p.state, p.number
               FROM tasks t LEFT JOIN pulls p ON p.task = t.id
               WHERE t.project = $1 AND untold ORDER BY changed_at""",
            tx.project.id,
        )
    )
    for row in rows:
        issue, problem = issue_number(row["source"], row["file_key"]), None
        try:
            if row["status"] == "blocked" and (issue or (row["state"] == "open" and row["number"])):
                text = templates.blocked(row["key"], row["block_reason"], question=row["question"])
                once = f"blocked-{row['changed_at']:%Y%m%d%H%M%S%f}"
                with failpoints.around("comment"):
                    await context.forge.comment(
                        "issue" if issue else "pull", issue or row["number"], text, once=once
                    )
            elif row["status"] == "done" and issue and context.project.settings.deliver == "pr":
                # A forge closes it only on a merge into the default branch, and not always then.
                found = await context.forge.issue(issue)
                if found and found.open:
                    await context.forge.close_issue(issue)
        except (ForgeUnavailableError, TokenError):
            raise
        except ForgeError as error:
            problem = f"The forge could not be told that it is {row['status']}. {error}"
        await _mark_told(context, row["id"], row["key"], row["changed_at"], problem)


async def _mark_told(
    context: PullContext, task: int, key: str, as_of: object, problem: str | None
) -> None:
    async def write(tx: UnitOfWork) -> None:
        query = "UPDATE tasks SET untold = false WHERE id = $1 AND changed_at = $2"
        await tx.db.execute(query, task, as_of)
        if problem:
            tx.record(Event("pr.problem", problem, task=key))

    await context.write(write, lock_project=True)


async def _issue_of(tx: UnitOfWork, task: int) -> int | None:
    (row,) = await tx.db.fetch("SELECT source, file_key FROM tasks WHERE id = $1", task)
    return issue_number(row["source"], row["file_key"])
