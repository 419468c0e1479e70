"""Formats a plan and a review for the terminal, and as JSON."""

from collections.abc import Iterator
from pathlib import Path

from wakeful.foundation.text import counted, dollars, listed, one_line
from wakeful.settings import Settings
from wakeful_cli.output import terminal
from wakeful_cli.output.terminal import Line, Span
from wakeful_cli.planning.reviews import Remark, Review
from wakeful_cli.planning.spending import describe_cost
from wakeful_cli.planning.workflows import SavedPlan


def plan_as_json(saved: SavedPlan) -> dict[str, object]:
    plan = saved.plan
    return {
        "file": str(saved.path),
        "tasks": [
            {"key": task.key, "title": task.title, "after": task.after, "check": task.check}
            for task in plan.backlog.tasks
        ],
        "questions": plan.questions,
        "warnings": saved.warnings,
        "width": max(map(len, plan.waves()), default=0),
        "cost_micros": saved.cost_micros,
        "max_cost_micros": saved.most.micros,
    }


def describe_plan(saved: SavedPlan, settings: Settings) -> Iterator[Line]:
    plan, tasks = saved.plan, saved.plan.backlog.tasks
    yield ""
    yield [(f"Wrote {saved.path}", "strong"), f", with {counted(len(tasks), 'task')}."]
    rows: list[list[Span]] = [[t.key, t.title, ", ".join(t.after), t.check or ""] for t in tasks]
    yield from terminal.table(["task", "title", "after", "check"], rows, margin="  ")
    if plan.questions:
        yield from ("", ("The coder's questions", "strong"))
        yield from (f"  - {question}" for question in plan.questions)
    yield ""
    if removing := [task.key for task in tasks if task.allow]:
        yield (f"The plan lets these tasks remove tests: {listed(removing, 100)}.", "warning")
    waves = plan.waves()
    starting = {key for wave in waves for key in wave}
    if waiting := [task.key for task in tasks if task.key not in starting]:
        yield f"These tasks wait until you promote a draft story: {listed(waiting)}."
    if waves:
        width = max(map(len, waves))
        advice = f" To use that, give --agents {width}." if width > settings.agents else ""
        yield (
            f"The graph is {counted(width, 'task')} wide and {len(waves)} deep, so "
            + (f"{width} can run at once.{advice}" if width > 1 else "one runs at a time.")
        )
    yield f"{describe_cost('Planning', saved.cost_micros)} {_describe_limit(saved, settings)}"


def describe_review(review: Review, file: Path, cost_micros: int | None) -> Iterator[Line]:
    def describe(remark: Remark) -> Line:
        place = f"{file}:{remark.line}" if remark.line else str(file)
        task = f" {remark.task}:" if remark.task else ""
        return ["  ", (one_line(f"{place}:"), "faint"), (task, "strong"), f" {remark.text}"]

    yield ""
    if review.questions:
        yield ("The coder's questions. Answer them in the tasks' descriptions.", "strong")
        yield from map(describe, review.questions)
    else:
        yield "The coder has no questions."
    if review.test_removal:
        advice = "If you agree, give each the line `allow: test-removal`."
        yield from ("", (f"These tasks will remove tests. {advice}", "strong"))
        yield from map(describe, review.test_removal)
    else:
        yield "It names no task that still needs `allow: test-removal`."
    yield from ("", describe_cost("The review", cost_micros))


def _describe_limit(saved: SavedPlan, settings: Settings) -> str:
    if saved.cost_micros is None:
        return "No budget can stop a coder that reports none, so limit the night with --until."
    if saved.most.micros is None:
        return "No budget limits the night. To set one, give --daily-budget."
    why = "the daily budget"
    if not saved.most.partial:
        why = f"{dollars(settings.task_budget_micros or 0)} for each task"
        why += f", with the {saved.other_tasks:,} already queued" if saved.other_tasks else ""
    limit = f"The night can cost at most {dollars(saved.most.micros)}: {why}."
    name = "daily_budget_micros" if saved.most.partial else "task_budget_micros"
    if saved.prepaid and name not in settings.given:
        return f"{limit} That does not count or limit what your subscription covers."
    return limit
