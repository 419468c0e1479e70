"""Builds the report: what happened, what needs the user, and which commands to type next."""

import shlex
from collections import Counter
from collections.abc import Callable, Sequence, Set
from graphlib import TopologicalSorter
from typing import TypeVar

from wakeful.domain.model import Sha
from wakeful.foundation.text import counted, cut_middle, dollars, listed, one_line, plain
from wakeful.schemas.api import AgentView, ApprovalView, Report, Suggestion, TaskView
from wakeful_cli.output import formatting, hints, tables
from wakeful_cli.output.document import Document, ReportEntry, ReportSection, Step
from wakeful_cli.output.hints import command
from wakeful_cli.output.next_steps import steps_for
from wakeful_cli.output.terminal import Tone

T = TypeVar("T")

_MAX_ENTRIES = 20
_MAX_QUOTED_LINES = 12
_MAX_NOTES = 4
_MAX_FLAGS = 8
_MAX_SUGGESTED_AGENTS = 8
_ACTIVE = ("todo", "in_progress", "in_review")


def unfinished_tasks(report: Report) -> list[TaskView]:
    """Return the tasks that are blocked, or that are ready and still to do or under way."""
    return [t for t in report.tasks if t.status == "blocked" or (t.ready and t.status in _ACTIVE)]


def build_report(report: Report, unmerged: Set[Sha] | None, *, full: bool = False) -> Document:
    """Build the report's document. Each section is cut to a screenful unless `full` is set.

    `unmerged` holds the target's commits that are not on base, or None if that is not known.
    """
    project, sections = report.overview, []
    tasks = {task.key: task for task in report.tasks}
    pulls = tables.delivers_pulls(project)
    show_all = command("report", "--all")

    def add(title: str, items: Sequence[T], entry: Callable[[T], ReportEntry], tone: Tone) -> None:
        shown = items if full else items[:_MAX_ENTRIES]
        entries = [entry(item) for item in shown]
        if rest := len(items) - len(shown):
            entries.append(ReportEntry(steps=[Step(f"And {rest:,} more", show_all)]))
        if entries:
            sections.append(ReportSection(f"{title} ({len(items):,})", entries, tone))

    def with_status(*statuses: str) -> list[TaskView]:
        return [task for task in report.tasks if task.status in statuses]

    def waiting(task: TaskView) -> ReportEntry:
        dependencies = [tasks[key] for key in task.waiting_on]
        names = listed([f"{t.key} ({_status_or_draft(t)})" for t in dependencies], 5)
        ended = [t for t in dependencies if t.status in ("cancelled", "reverted")][:5]
        steps = [step for dependency in ended for step in steps_for(dependency)]
        return ReportEntry(task.key, f"waits on {names}", steps=steps)

    def is_merged(task: TaskView) -> bool:
        return pulls or (unmerged is not None and task.commit not in unmerged)

    done = [task for task in with_status("done") if not is_merged(task)]
    merged = [task for task in with_status("done") if is_merged(task)]
    blocked, todo = with_status("blocked"), [task for task in with_status("todo") if task.ready]
    # Tasks that wait directly on the user's decision come first, since they explain the others.
    dependent = sorted(
        (task for task in todo if task.waiting_on),
        key=lambda task: all(_status_or_draft(tasks[key]) in _ACTIVE for key in task.waiting_on),
    )
    drafts = Counter(task.story or "" for task in with_status("todo") if not task.ready)
    stopped = [agent for agent in report.agents if tables.idle_reason(agent)]
    held = [approval for approval in report.approvals if approval.reason]
    others = [approval for approval in report.approvals if not approval.reason]
    add("Held for your approval", held, lambda a: _approval(a, tasks[a.task]), "warning")
    flagged = [task for task in (*done, *with_status("approved")) if task.flags]
    add("Flagged", flagged, _flagged, "warning")
    if pulls:
        unapproved = {approval.task for approval in report.approvals}
        published = _merge_order([t for t in with_status("approved") if t.key not in unapproved])
        add("Pull requests, in the order to merge them", published, _published, "good")
    add(f"Landed on {report.target}", done, _landed, "good")
    merged_title = f"Merged into {project.base}"
    if full:
        add(merged_title, merged, _landed, "good")
    elif merged:
        keys = listed([task.key for task in merged], 5)
        folded = ReportEntry(steps=[Step(f"{keys}. For details", show_all)])
        sections.append(ReportSection(f"{merged_title} ({len(merged):,})", [folded], "good"))
    add("Under way", with_status("in_progress", "in_review"), _under_way, "strong")
    add("Questions", [task for task in blocked if task.question], _blocked, "warning")
    add("Waiting for approval", others, lambda a: _approval(a, tasks[a.task]), "warning")
    add("Blocked", [task for task in blocked if not task.question], _blocked, "bad")
    add("Stopped agents", stopped, _stopped_agent, "bad")
    add("Waiting on other tasks", dependent, waiting, "strong")
    add("Ready to start", [task for task in todo if not task.waiting_on], _with_steps, "strong")
    add("Draft stories", list(drafts.items()), _draft, "strong")
    add("Reverted", with_status("reverted"), _with_steps, "warning")
    tripped = _tripped_modules(report)
    helpful = [each for each in report.suggestions if each.module not in tripped]
    add("More agents would help", helpful, _suggestion, "strong")
    add("Warnings", report.warnings, lambda warning: ReportEntry(text=warning), "warning")
    if project.cannot_follow:
        behind = [ReportEntry(quoted=project.cannot_follow)]
        sections.append(ReportSection("The target is behind base", behind, "bad"))
    if halt := _halt_section(report):
        sections.append(halt)
    to_merge = bool(done if unmerged is None else unmerged) and not pulls
    if steps := _next_steps(report, to_merge=to_merge):
        sections.append(ReportSection("Next", [ReportEntry(steps=steps)]))
    return Document(
        f"{project.name}: {tables.tally(project, held=len(held))}", _cost_lines(report), sections
    )


def _cost_lines(report: Report) -> list[str]:
    total, today = report.overview.cost_micros, report.overview.day_cost_micros
    unreported = sum(task.unreported_rounds for task in report.tasks)
    if total is None:
        return ["Cost: unknown, because the coder reported none."] if unreported else []
    day = f", {dollars(today)} of it in the last 24 hours" if today and today != total else ""
    cost = f"{dollars(total)}{day}"
    if unreported:
        return [f"Cost: at least {cost}. {counted(unreported, 'round')} reported none."]
    return [f"Cost: {cost}."]


def _status_or_draft(task: TaskView) -> str:
    return "draft" if task.status == "todo" and not task.ready else task.status


def _with_steps(task: TaskView) -> ReportEntry:
    return ReportEntry(task.key, _title(task), steps=steps_for(task))


def _title(task: TaskView) -> str:
    return formatting.shorten(one_line(task.title), 200)


def _effort(task: TaskView) -> str:
    corrected = f", {counted(task.corrections, 'correction')}" if task.corrections else ""
    return f"{counted(task.rounds, 'round')}{corrected}, cost {tables.cost(task)}"


def _evidence(task: TaskView) -> list[str]:
    notes = [f"note: {note}" for result in task.evidence for note in result.notes]
    if len(notes) > _MAX_NOTES:
        notes[_MAX_NOTES:] = [f"and {len(notes) - _MAX_NOTES:,} more, in `task show`"]
    return [*(f"{result.gate}: {result.summary}" for result in task.evidence), *notes]


def _landed(task: TaskView) -> ReportEntry:
    facts = f"{(task.commit or '')[:10]}, {_effort(task)}"
    return ReportEntry(task.key, _title(task), [facts, *_evidence(task)], _summary(task))


def _flagged(task: TaskView) -> ReportEntry:
    flags = [formatting.shorten(one_line(str(flag)), 400) for flag in task.flags]
    if len(flags) > _MAX_FLAGS:
        flags[_MAX_FLAGS:] = [f"and {len(flags) - _MAX_FLAGS:,} more, in `task show`"]
    said = f"The coder says: {_abridge(task.summary)}" if task.summary else ""
    review = Step("Review it", command("task", "diff", task.key))
    return ReportEntry(task.key, _title(task), flags, said, [review])


def _summary(task: TaskView) -> str:
    return _abridge(task.summary or "")


def _under_way(task: TaskView) -> ReportEntry:
    where = tables.STAGES[task.stage] if task.stage else f"with {task.agent}"
    return ReportEntry(task.key, _title(task), [f"round {task.rounds}, {where}"])


def _merge_order(published: Sequence[TaskView]) -> list[TaskView]:
    """Sort the tasks so that each pull request comes after those it is stacked on."""
    tasks = {task.key: task for task in published}
    parents = {t.key: t.pull_request.stacked_on if t.pull_request else t.after for t in published}
    return [tasks[key] for key in TopologicalSorter(parents).static_order() if key in tasks]


def _published(task: TaskView) -> ReportEntry:
    pull = task.pull_request
    where = pull.url if pull else "Its branch has no pull request of its own yet."
    if pull and pull.stacked_on:
        where += f", stacked on {listed(pull.stacked_on, 5)}"
    return ReportEntry(
        task.key, _title(task), [where, _effort(task), *_evidence(task)], _summary(task)
    )


def _blocked(task: TaskView) -> ReportEntry:
    assert task.blocked
    if task.question:
        return ReportEntry(task.key, _title(task), quoted=task.question, steps=steps_for(task))
    facts = f"origin: {task.blocked.origin}, {_effort(task)}"
    steps = [Step("See more", command("task", "show", task.key)), *steps_for(task)]
    return ReportEntry(task.key, _title(task), [facts], _abridge(task.blocked.reason), steps)


def _approval(approval: ApprovalView, task: TaskView) -> ReportEntry:
    steps = [
        Step("Review it", command("task", "diff", task.key)),
        Step("Approve it", command("approval", "approve", str(approval.id))),
        Step("Deny it", command("approval", "deny", str(approval.id), "--note", "WHY")),
    ]
    facts = f"{approval.commit[:10]}, {_effort(task)}"
    quoted = _abridge(approval.reason) if approval.reason else _summary(task)
    return ReportEntry(task.key, _title(task), [facts, *_evidence(task)], quoted, steps)


def _stopped_agent(agent: AgentView) -> ReportEntry:
    if agent.state == "idle_tripped":
        rearm = Step("Let it take tasks again", command("agent", "rearm", agent.name))
        reason = _abridge(agent.reason or "")
        return ReportEntry(agent.name, "is tripped", quoted=reason, steps=[rearm])
    if agent.state == "paused":
        return ReportEntry(agent.name, f"is paused {tables.idle_reason(agent)}")
    raise_budget = Step("Raise the budget", command("run", "--daily-budget", "DOLLARS"))
    steps = [raise_budget] if agent.held_back == "budget" else []
    return ReportEntry(agent.name, f"is idle: {tables.idle_reason(agent)}", steps=steps)


def _draft(story: tuple[str, int]) -> ReportEntry:
    key, size = story
    promote = Step("Make it ready", command("story", "promote", key))
    return ReportEntry(key, counted(size, "task"), steps=[promote])


def _suggestion(suggestion: Suggestion) -> ReportEntry:
    module, width, agents = suggestion.module, suggestion.width, suggestion.agents
    steps = [Step("Add one", command("agent", "parallelize", module))]
    if (many := min(width, _MAX_SUGGESTED_AGENTS)) > agents + 1:
        steps.append(Step(f"Give each module {many}", command("run", "--agents", str(many))))
    text = f"{width:,} tasks could run at once, and it has {counted(agents, 'agent')}"
    return ReportEntry(module, text, steps=steps)


def _halt_section(report: Report) -> ReportSection | None:
    """Return a section that says why landing or the whole project has stopped, if it has."""
    project = report.overview
    if waits := project.landing_waits:
        return ReportSection("Landing is on hold", [ReportEntry(quoted=waits)], "bad")
    if project.status == "paused" and project.reason:
        entry = ReportEntry(quoted=project.reason)
        return ReportSection("The project is paused", [entry], "warning")
    return None


def _tripped_modules(report: Report) -> set[str]:
    """Return the modules in which every agent is tripped."""
    working = {agent.module for agent in report.agents if agent.state != "idle_tripped"}
    return {agent.module for agent in report.agents} - working


def _next_steps(report: Report, *, to_merge: bool) -> list[Step]:
    """Return the commands for the "Next" section.

    A step that removes an obstacle comes first. Steps that would fail because of it are left out.
    """
    project, steps = report.overview, []
    if project.cannot_follow:
        steps.append(Step("Once the target can follow base, rebuild it", command("sync")))
        to_merge = False
    tripped, remaining = _tripped_modules(report), unfinished_tasks(report)
    runnable = [task for task in remaining if task.status in _ACTIVE and not task.waiting_on]
    # A task in review needs no agent, so it moves on even in a tripped module.
    stalled = bool(remaining) and all(
        task.module in tripped and task.status != "in_review" for task in runnable or remaining
    )
    retry = command("run", "--retry-blocked")
    if stalled:
        steps.append(Step("Fix what tripped the agents, then rearm them and retry", retry))
    if to_merge and project.base:
        elsewhere = ["-C", project.repo] if hints.project_was_named() else []
        log = shlex.join(["git", *elsewhere, "log", "--stat", f"{project.base}..{report.target}"])
        if project.repo.startswith("/"):
            steps.append(Step("Review the new commits", log))
        how = "Open a pull request to" if project.settings["forge"] else "Merge the work into"
        steps.append(Step(f"{how} {project.base}", command("merge")))
    if tables.delivers_pulls(project) and project.counts.get("approved"):
        steps.append(Step("Keep pull requests up to date as you merge", command("run", "--watch")))
    if stalled:
        return steps
    failed = any(task.blocked and not task.question for task in report.tasks)
    if failed or any(agent.state == "idle_tripped" for agent in report.agents):
        steps.append(Step("Retry the blocked tasks", retry))
    if not report.tasks:
        steps.append(Step("Start on a backlog", command("run", "TODO.md")))
    elif remaining or project.landing_waits or project.cannot_follow:
        steps.append(
            Step(
                "Continue" if runnable or not remaining else "Continue once a task can start",
                command("run"),
            )
        )
    return steps


def _abridge(text: str) -> str:
    """Shorten a long reason to its start, which names the cause, and its end, with the error."""
    lines = [cut_middle(line, 400) for line in plain(text).strip().splitlines()]
    if len(lines) > _MAX_QUOTED_LINES:
        half = _MAX_QUOTED_LINES // 2
        lines[half:-half] = [f"… {counted(len(lines) - 2 * half, 'line')} left out …"]
    return "\n".join(lines)
