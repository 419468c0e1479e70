"""Tells the forge: a branch's statuses and pull request, and the tasks that are blocked or done."""

import hashlib
from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from wakeful.db.pulls import Pull, Revision
from wakeful.db.unit_of_work import Transaction
from wakeful.domain.gate_results import GateResult
from wakeful.domain.model import Sha
from wakeful.domain.transitions.transition import Event
from wakeful.forges import ForgeAwayError, ForgeError, TokenError
from wakeful.foundation import failpoints
from wakeful.foundation.text import one_line
from wakeful.settings.forge_address import issue_number
from wakeful_gates.delivery.forge import templates
from wakeful_gates.delivery.pull_requests.context import Desk

STATUS_PREFIX = "wakeful/"
_UNREVIEWED = "Not reviewed: the reviewer sees a person's commits only in the task's next round."


async def show(desk: Desk, pull: Pull) -> Pull:
    """Only a change on our side is sent, so what a person edits stays until then."""
    revision, stack = pull.revision, desk.stack
    assert revision
    if revision.empty or pull.branch not in desk.heads:
        return pull
    parents = [stack.pulls[parent] for parent in stack.ancestors(pull.task)]
    base, results = _base(desk, revision), revision.results
    stale = stack.has_moved_beneath(pull.task) and all(result.passed for result in results)
    brief = await desk.brief(pull.task)
    issue = await desk.read(lambda tx: _issue_of(tx, pull.task))
    title = templates.title(brief.title)
    body = templates.task_body(
        brief, pull, issue, [p.url for p in parents if p.url and not p.inside], desk.base_name
    )
    shown = hashlib.sha256(
        msgspec.json.encode([revision.head, base, title, body, stale])
    ).hexdigest()
    if pull.number and shown == pull.shown:
        return pull
    await set_statuses(desk, revision.head, [r for r in results if not stale or r.gate != "qa"])
    if stale:
        waiting = "What it stands on has changed, and it has yet to be tested there."
        await desk.forge.set_status(revision.head, f"{STATUS_PREFIX}qa", "pending", waiting)
    reviewed = any(result.gate == "review" for result in results)
    if revision.by_hand and not reviewed and desk.project.settings.review != "off":
        await desk.forge.set_status(revision.head, f"{STATUS_PREFIX}review", "pending", _UNREVIEWED)
    if pull.number:
        await desk.forge.edit_pull(pull.number, base=base, title=title, body=body)
        return await desk.save(replace(pull, shown=shown))
    with failpoints.around("open_pull"):
        opened = await desk.forge.open_pull(branch=pull.branch, base=base, title=title, body=body)
    pull = replace(pull, number=opened.number, url=opened.url, shown=shown)
    return await desk.announce(pull, "pr.published", opened.url)


def _base(desk: Desk, revision: Revision) -> str:
    """The nearest branch beneath it that is still on its way to base."""
    for task in reversed(desk.stack.in_order(filter(None, [revision.footing.parent]))):
        under = desk.stack.pulls.get(task)
        if under and not under.inside and under.branch in desk.heads:
            return under.branch
    return desk.base_name


async def set_statuses(desk: Desk, commit: Sha, results: Sequence[GateResult]) -> None:
    for result in results:
        name = f"{STATUS_PREFIX}{result.gate.lower()}"
        summary = one_line(result.summary)
        await desk.forge.set_status(
            commit, name, "success" if result.passed else "failure", summary
        )


async def tell_outcomes(desk: Desk) -> None:
    """Comment where a task is blocked, and close the issue of one that is merged."""
    rows = await desk.read(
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
                    await desk.forge.comment(
                        "issue" if issue else "pull", issue or row["number"], text, once=once
                    )
            elif row["status"] == "done" and issue and desk.project.settings.deliver == "pr":
                # A forge closes it only on a merge into the default branch, and not always then.
                found = await desk.forge.issue(issue)
                if found and found.open:
                    await desk.forge.close_issue(issue)
        except (ForgeAwayError, TokenError):
            raise
        except ForgeError as error:
            problem = f"The forge could not be told that it is {row['status']}. {error}"
        await _mark_told(desk, row["id"], row["key"], row["changed_at"], problem)


async def _mark_told(desk: Desk, task: int, key: str, as_of: object, problem: str | None) -> None:
    async def write(tx: Transaction) -> None:
        query = "UPDATE tasks SET untold = false WHERE id = $1 AND changed_at = $2"
        await tx.db.execute(query, task, as_of)
        if problem:
            tx.record(Event("pr.problem", problem, task=key))

    await desk.write(write)


async def _issue_of(tx: Transaction, task: int) -> int | None:
    (row,) = await tx.db.fetch("SELECT source, file_key FROM tasks WHERE id = $1", task)
    return issue_number(row["source"], row["file_key"])
