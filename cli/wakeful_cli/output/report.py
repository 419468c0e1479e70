"""Builds the report, for a person who has ten minutes.

It has four parts, in this order: what needs a decision, the work to read with care, the rest of
the finished work, and what is still to do. It ends with the commands to type next.
"""

from collections.abc import Callable, Iterator, Sequence, Set
from functools import partial
from graphlib import TopologicalSorter
from typing import TypeVar

from msgspec.structs import replace

from wakeful.domain.model import Sha
from wakeful.foundation.text import counted, dollars, listed
from wakeful.schemas.response_bodies import ApprovalView, Report, TaskView
from wakeful.schemas.review_order import concern_of, tasks_to_review
from wakeful_cli.output import report_entries, tables
from wakeful_cli.output.coders import coder_lines
from wakeful_cli.output.document import Document, ReportEntry, ReportSection, Step
from wakeful_cli.output.hints import command
from wakeful_cli.output.next_steps import steps_for
from wakeful_cli.output.terminal import Tone

T = TypeVar("T")

_MAX_ENTRIES = 20
_MAX_FINISHED = 50
_ACTIVE = ("todo", "in_progress", "in_review")


def unfinished_tasks(report: Report) -> list[TaskView]:
    """Return the tasks that are blocked, or that are ready and still to do or under way."""
    return [t for t in report.tasks if t.status == "blocked" or (t.ready and t.status in _ACTIVE)]


def with_latest_merges(report: Report, unmerged: Set[Sha] | None) -> Report:
    """Mark the tasks that base has now. The api knows only of merges that the gates have seen.

    `unmerged` holds the target's commits that are not on base, or None if that is not known.
    """
    pulls = tables.delivers_pulls(report.overview)
    if unmerged is None and not pulls:
        return report
    tasks = [
        replace(task, merged=pulls or task.commit not in (unmerged or ())) if task.commit else task
        for task in report.tasks
    ]
    return replace(report, tasks=tasks)


def has_work_to_merge(report: Report, unmerged: Set[Sha] | None) -> bool:
    """Return whether `wakeful merge` has anything to bring into base, and could do so."""
    if tables.delivers_pulls(report.overview) or report.overview.cannot_follow:
        return False
    return (
        any(t.commit and not t.merged for t in report.tasks) if unmerged is None else bool(unmerged)
    )


def build_report(report: Report, unmerged: Set[Sha] | None, *, full: bool = False) -> Document:
    """Build the report's document. Long lists and summaries are cut short unless `full` is set."""
    report = with_latest_merges(report, unmerged)
    build = _SectionBuilder(report, full)
    parts = (build.decisions(), build.doubts(), build.finished_work(), build.remaining_work())
    sections = [section for part in parts for section in part if section.entries]
    if steps := _next_steps(report, to_merge=has_work_to_merge(report, unmerged)):
        sections.append(ReportSection("Next", [ReportEntry(steps=steps)]))
    held = sum(bool(approval.reason) for approval in report.approvals)
    title = f"{report.overview.name}: {tables.tally(report.overview, held=held)}"
    return Document(title, _cost_lines(report), sections)


class _SectionBuilder:
    """Yields the sections of each part of the report. A section may have no entries."""

    def __init__(self, report: Report, full: bool) -> None:
        self._report = report
        self._full = full
        self._tasks = {task.key: task for task in report.tasks}
        self._approvals = {approval.task: approval for approval in report.approvals}

    def decisions(self) -> Iterator[ReportSection]:
        """What stays as it is until a person acts. What stops the whole project comes first."""
        report, project = self._report, self._report.overview
        if project.landing_waits:
            yield _quotation("Landing is on hold", project.landing_waits, "bad")
        elif project.status == "paused" and project.reason:
            yield _quotation("The project is paused", project.reason, "warning")
        if project.cannot_follow:
            yield _quotation("The target is behind base", project.cannot_follow, "bad")
        blocked = self._with_status("blocked")
        questions = [task for task in blocked if task.question]
        yield self._section("Questions", questions, report_entries.blocked, "warning")
        held = [approval for approval in report.approvals if approval.reason]
        yield self._section("Held for your approval", held, self._approval, "warning")
        others = [approval for approval in report.approvals if not approval.reason]
        yield self._section("Waiting for approval", others, self._approval, "warning")
        failed = [task for task in blocked if not task.question]
        yield self._section("Blocked", failed, report_entries.blocked, "bad")
        stopped = [agent for agent in report.agents if tables.idle_reason(agent)]
        yield self._section("Stopped agents", stopped, report_entries.stopped_agent, "bad")

    def doubts(self) -> Iterator[ReportSection]:
        """The reasons to read some of the work, or all of it, with care."""
        tasks, approvals = self._report.tasks, self._approvals
        flagged = [t for t in tasks if concern_of(t, approvals.get(t.key)) == "flagged"]
        yield self._section("Flagged", flagged, report_entries.flagged, "warning")
        warnings = self._report.warnings
        yield self._section("Warnings", warnings, lambda text: ReportEntry(text=text), "warning")

    def finished_work(self) -> Iterator[ReportSection]:
        project, done = self._report.overview, self._with_status("done")
        entry = partial(report_entries.finished, full=self._full)
        section = partial(self._section, entry=entry, tone="good", most=_MAX_FINISHED)
        published = [t for t in self._with_status("approved") if t.key not in self._approvals]
        yield section("Pull requests, in the order to merge them", _merge_order(published))
        yield section(f"Landed on {project.target}", [task for task in done if not task.merged])
        merged, title = [task for task in done if task.merged], f"Merged into {project.base}"
        if self._full or not merged:
            yield section(title, merged)
            return
        keys = listed([task.key for task in merged], 5)
        folded = ReportEntry(steps=[Step(f"{keys}. For details", command("report", "--all"))])
        yield ReportSection(f"{title} ({len(merged):,})", [folded], "good")

    def remaining_work(self) -> Iterator[ReportSection]:
        report, todo = self._report, self._with_status("todo")
        under_way = self._with_status("in_progress", "in_review")
        yield self._section("Under way", under_way, report_entries.under_way)
        yield from self._next_tasks([task for task in todo if task.ready])
        drafts: dict[str, list[TaskView]] = {}
        for task in todo:
            if not task.ready:
                drafts.setdefault(task.story or "", []).append(task)
        proposed = [(key, tasks) for key, tasks in drafts.items() if tasks[0].proposed_by]
        yield self._section("Proposed follow-ups", proposed, report_entries.draft)
        written = [(key, tasks) for key, tasks in drafts.items() if not tasks[0].proposed_by]
        yield self._section("Draft stories", written, report_entries.draft)
        reverted = self._with_status("reverted")
        yield self._section("Reverted", reverted, report_entries.with_steps, "warning")
        tripped = _tripped_modules(report)
        helpful = [each for each in report.suggestions if each.module not in tripped]
        yield self._section("More agents would help", helpful, report_entries.more_agents)

    def _next_tasks(self, todo: Sequence[TaskView]) -> Iterator[ReportSection]:
        """The tasks that wait on others, those that something else holds up, and the rest."""
        waits = self._report.waits
        waiting = [task for task in todo if task.key in waits]

        def waits_directly_on_user(task: TaskView) -> bool:
            return waits[task.key].needs_person and waits[task.key].subject in task.waiting_on

        # Those come first, since they explain the others.
        dependent = [task for task in waiting if task.waiting_on]
        dependent.sort(key=waits_directly_on_user, reverse=True)
        yield self._section("Waiting on other tasks", dependent, self._waiting)
        held_up: dict[str, list[str]] = {}
        for task in waiting:
            if not task.waiting_on:
                held_up.setdefault(waits[task.key].message, []).append(task.key)
        entries = [ReportEntry(text=why, details=[listed(keys)]) for why, keys in held_up.items()]
        yield ReportSection(f"Cannot start ({len(waiting) - len(dependent):,})", entries)
        ready = [task for task in todo if task.key not in waits]
        yield self._section("Ready to start", ready, report_entries.with_steps)

    def _section(
        self,
        title: str,
        items: Sequence[T],
        entry: Callable[[T], ReportEntry],
        tone: Tone = "strong",
        most: int = _MAX_ENTRIES,
    ) -> ReportSection:
        entries = [entry(item) for item in (items if self._full else items[:most])]
        if rest := len(items) - len(entries):
            show_all = Step(f"And {rest:,} more", command("report", "--all"))
            entries.append(ReportEntry(steps=[show_all]))
        return ReportSection(f"{title} ({len(items):,})", entries, tone)

    def _with_status(self, *statuses: str) -> list[TaskView]:
        return [task for task in self._report.tasks if task.status in statuses]

    def _approval(self, approval: ApprovalView) -> ReportEntry:
        return report_entries.awaiting_approval(approval, self._tasks[approval.task])

    def _waiting(self, task: TaskView) -> ReportEntry:
        dependencies = [self._tasks[key] for key in task.waiting_on]
        ended = [t for t in dependencies if t.status in ("cancelled", "reverted")][:5]
        steps = [step for dependency in ended for step in steps_for(dependency)]
        return ReportEntry(task.key, self._report.waits[task.key].message, steps=steps)


def _quotation(title: str, text: str, tone: Tone) -> ReportSection:
    return ReportSection(title, [ReportEntry(quoted=text)], tone)


def _cost_lines(report: Report) -> list[str]:
    return [*_total_cost(report), *coder_lines(report.coders)]


def _total_cost(report: Report) -> list[str]:
    total, today = report.overview.cost_micros, report.overview.day_cost_micros
    unreported = sum(task.unreported_rounds for task in report.tasks)
    if total is None:
        return ["Cost: unknown, because the coder reported none."] if unreported else []
    day = f", {dollars(today)} of it in the last 24 hours" if today and today != total else ""
    planning = report.overview.planning_cost_micros
    cost = f"{dollars(total)}{f' with {dollars(planning)} for planning' if planning else ''}{day}"
    if unreported:
        return [f"Cost: at least {cost}. {counted(unreported, 'round')} reported none."]
    return [f"Cost: {cost}."]


def _merge_order(published: Sequence[TaskView]) -> list[TaskView]:
    """Sort the tasks so that each pull request comes after those it is stacked on."""
    tasks = {task.key: task for task in published}
    parents = {t.key: t.pull_request.stacked_on if t.pull_request else t.after for t in published}
    return [tasks[key] for key in TopologicalSorter(parents).static_order() if key in tasks]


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
    tripped, remaining = _tripped_modules(report), unfinished_tasks(report)
    runnable = [task for task in remaining if task.status in _ACTIVE and not task.waiting_on]
    # A task in review needs no agent, so it moves on even in a tripped module.
    stalled = bool(remaining) and all(
        task.module in tripped and task.status != "in_review" for task in runnable or remaining
    )
    retry = command("run", "--retry-blocked")
    if stalled:
        steps.append(Step("Fix what tripped the agents, then rearm them and retry", retry))
    # Once the breaker has tripped, the blocked tasks are likely to have one cause.
    if any(not (stalled and t.blocked) for t in tasks_to_review(report.tasks, report.approvals)):
        steps.append(Step("Go through the tasks, one key for each", command("review")))
    if to_merge and project.base:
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
