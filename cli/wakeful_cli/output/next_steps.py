"""Chooses the commands to suggest for a task that needs the user."""

import math

from wakeful.schemas.response_bodies import ApprovalView, TaskView
from wakeful_cli.output.document import Step
from wakeful_cli.output.hints import command


def steps_for(task: TaskView, approval: ApprovalView | None = None) -> list[Step]:
    """Return what the user can do next about this task, which may be nothing.

    `approval` is the one that the task waits for. Its pull request, if any, lacks that commit.
    """
    key = task.key
    if task.question:
        return [Step("Answer", command("task", "unblock", key, "--note", "YOUR ANSWER"))]
    if task.blocked:
        retry = Step("Try again", command("task", "unblock", key, "--note", "WHAT TO DO"))
        if task.blocked.origin == "infra":
            retry = Step("Try again", command("task", "unblock", key))
        elif task.blocked.is_out_of_budget:
            dollars = max(2 * math.ceil((task.cost_micros or 0) / 1_000_000), 5)
            with_budget = command("task", "unblock", key, "--budget", str(dollars))
            retry = Step("Continue with a larger budget", with_budget)
        return [retry, Step("Cancel it", command("task", "cancel", key))]
    if task.status in ("cancelled", "reverted"):
        return [Step(f"Reopen {key}", command("task", "reopen", key))]
    if approval:
        # `approve` takes a number as an approval's id, which may be another task's.
        land = command("approval", "approve", str(approval.id) if key.isdecimal() else key)
        return [Step("Review it", command("task", "diff", key)), Step("Approve it", land)]
    if task.status == "approved" and task.pull_request:
        return [Step("Review and merge it", task.pull_request.url)]
    if task.status == "approved":
        return [Step("Review it", command("task", "diff", key))]
    if task.status == "todo" and not task.ready and task.story:
        return [Step("Make it ready", command("story", "promote", task.story))]
    return []
