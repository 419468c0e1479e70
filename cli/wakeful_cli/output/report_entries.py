"""Describes one task, agent or story in the report.

An entry has what a person needs in order to decide or to choose what to read. The gates' evidence,
with its test ids and commands, is left to `wakeful task show`.
"""

from collections.abc import Sequence

from wakeful.foundation.text import counted, cut_middle, listed, one_line, plain
from wakeful.schemas.response_bodies import AgentView, ApprovalView, Suggestion, TaskView
from wakeful.schemas.review_order import is_flagged
from wakeful_cli.output import formatting, tables
from wakeful_cli.output.document import ReportEntry, Step
from wakeful_cli.output.hints import command
from wakeful_cli.output.next_steps import steps_for

_MAX_QUOTED_LINES = 8
_MAX_DOUBTS = 4
_DOUBT_LENGTH = 300
_SUMMARY_LENGTH = 200
_MAX_SUGGESTED_AGENTS = 8


def size_and_cost(task: TaskView) -> str:
    """Return the files, lines and cost of a task's work, such as "2 files, +30 -4, $0.12"."""
    size, cost = task.size, "cost unknown" if task.cost_micros is None else tables.cost(task)
    if size is None:
        return cost
    return f"{counted(size.files, 'file')}, +{size.added:,} -{size.removed:,}, {cost}"


def finished(task: TaskView, *, full: bool) -> ReportEntry:
    """Describe delivered work in two lines. With `full`, the coder's summary is not cut to one."""
    marks = {
        "flagged": is_flagged(task),
        "accepted": task.accepted,
        "its revision waits for the target to be rebuilt": task.revision_notes,
    }
    facts = ", ".join([size_and_cost(task), *(mark for mark, holds in marks.items() if holds)])
    details = []
    if task.status == "approved":
        pull = task.pull_request
        where = pull.url if pull else "Its branch has no pull request of its own yet."
        stacked = f", stacked on {listed(pull.stacked_on, 5)}" if pull and pull.stacked_on else ""
        details = [where + stacked]
    summary = plain(task.summary or "").strip()
    if not full:
        summary = cut_middle(one_line(summary), _SUMMARY_LENGTH)
    return ReportEntry(task.key, _title(task), details, summary, aside=facts)


def flagged(task: TaskView) -> ReportEntry:
    said = f"The coder says: {abridge(task.summary)}" if task.summary else ""
    # Each kind has its own limit, so that many flags cannot hide a changed expectation.
    details = [*_first_few(list(map(str, task.flags))), *_first_few(task.changed_expectations)]
    return ReportEntry(task.key, _title(task), details, said)


def blocked(task: TaskView) -> ReportEntry:
    assert task.blocked
    if task.question:
        return ReportEntry(task.key, _title(task), quoted=task.question, steps=steps_for(task))
    facts = f"origin: {task.blocked.origin}, {counted(task.rounds, 'round')}, {size_and_cost(task)}"
    steps = [Step("See more", command("task", "show", task.key)), *steps_for(task)]
    reason = abridge(task.blocked.reason)
    return ReportEntry(task.key, _title(task), _notes(task), reason, steps, aside=facts)


def awaiting_approval(approval: ApprovalView, task: TaskView) -> ReportEntry:
    steps = [
        Step("Review it", command("task", "diff", task.key)),
        Step("Approve it", command("approval", "approve", str(approval.id))),
        Step("Deny it", command("approval", "deny", str(approval.id), "--note", "WHY")),
    ]
    quoted = abridge(approval.reason or task.summary or "")
    details = [*_notes(task), *flagged(task).details]
    return ReportEntry(task.key, _title(task), details, quoted, steps, aside=size_and_cost(task))


def under_way(task: TaskView) -> ReportEntry:
    where = tables.STAGES[task.stage] if task.stage else f"with {task.agent}"
    return ReportEntry(task.key, _title(task), _notes(task), aside=f"round {task.rounds}, {where}")


def with_steps(task: TaskView) -> ReportEntry:
    return ReportEntry(task.key, _title(task), _notes(task), steps=steps_for(task))


def stopped_agent(agent: AgentView) -> ReportEntry:
    if agent.state == "idle_tripped":
        rearm = Step("Let it take tasks again", command("agent", "rearm", agent.name))
        reason = abridge(agent.reason or "")
        return ReportEntry(agent.name, "is tripped", quoted=reason, steps=[rearm])
    if agent.state == "paused":
        return ReportEntry(agent.name, f"is paused {tables.idle_reason(agent)}")
    raise_budget = Step("Raise the budget", command("run", "--daily-budget", "DOLLARS"))
    steps = [raise_budget] if agent.held_back == "budget" else []
    return ReportEntry(agent.name, f"is idle: {tables.idle_reason(agent)}", steps=steps)


def draft(story: tuple[str, list[TaskView]]) -> ReportEntry:
    """Describe a draft story. Follow-ups are listed, since the user has not seen them yet."""
    key, tasks = story
    proposed = [f"{task.key}: {_title(task)}" for task in tasks if task.proposed_by]
    promote = Step("Make it ready", command("story", "promote", key))
    return ReportEntry(key, counted(len(tasks), "task"), proposed, steps=[promote])


def more_agents(suggestion: Suggestion) -> ReportEntry:
    module, width, agents = suggestion.module, suggestion.width, suggestion.agents
    steps = [Step("Add one", command("agent", "parallelize", module))]
    if (many := min(width, _MAX_SUGGESTED_AGENTS)) > agents + 1:
        steps.append(Step(f"Give each module {many}", command("run", "--agents", str(many))))
    text = f"{width:,} tasks could run at once, and it has {counted(agents, 'agent')}"
    return ReportEntry(module, text, steps=steps)


def abridge(text: str) -> str:
    """Shorten a long reason to its start, which names the cause, and its end, with the error."""
    lines = [cut_middle(line, 400) for line in plain(text).strip().splitlines()]
    if len(lines) > _MAX_QUOTED_LINES + 1:
        half = _MAX_QUOTED_LINES // 2
        lines[half:-half] = [f"… {counted(len(lines) - 2 * half, 'line')} left out …"]
    return "\n".join(lines)


def _title(task: TaskView) -> str:
    return formatting.shorten(one_line(task.title), 200)


def _notes(task: TaskView) -> list[str]:
    return _first_few([f"You asked for: {note}" for note in task.revision_notes])


def _first_few(lines: Sequence[str]) -> list[str]:
    shown = [formatting.shorten(one_line(line), _DOUBT_LENGTH) for line in lines[:_MAX_DOUBTS]]
    rest = len(lines) - len(shown)
    return [*shown, *([f"and {rest:,} more, in `task show`"] if rest else [])]
