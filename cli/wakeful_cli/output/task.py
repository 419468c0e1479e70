"""Formats one task for `wakeful task show`: its description, its rounds and the gates' results."""

from collections.abc import Iterator

from wakeful.foundation.text import one_line
from wakeful.schemas.response_bodies import ApprovalView, RoundView, TaskDetail, VerdictView
from wakeful_cli.output import formatting, gate_steps, hints, tables, terminal
from wakeful_cli.output.coders import coder_label
from wakeful_cli.output.hints import command
from wakeful_cli.output.next_steps import steps_for
from wakeful_cli.output.terminal import Line, Span, indent

_QUOTE = "  | "


def describe_task(task: TaskDetail, approval: ApprovalView | None) -> Iterator[Line]:
    yield [(task.key, "strong"), "  ", one_line(task.title)]
    for name, value in _facts(task).items():
        if value:
            yield [(f"  {name:<12}", "faint"), one_line(value) if isinstance(value, str) else value]
    reason = task.blocked.reason if task.blocked else ""
    texts = {
        "Flags": "\n".join(map(str, task.flags)),
        "You asked for": "\n\n".join(task.revision_notes),
        "The coder's summary": task.summary,
        "Description": task.description,
        "Question" if task.question else "Why it is blocked": reason,
        "Note for the coder": task.note,
        "Findings for the coder": task.feedback if task.status == "todo" else None,
    }
    for title, text in texts.items():
        if text:
            yield from ("", (title, "strong"), *indent(text, _QUOTE))
    if task.history:
        yield from ("", ("Rounds", "strong"))
        header = ["round", "agent", "coder", "started", "took", "ending", "commit", "cost"]
        yield from terminal.table(header, map(_round_row, task.history), margin="  ")
    for verdict in task.verdicts:
        yield from _verdict_lines(verdict)
    if task.review_steps:
        yield from ("", ("Review under way", "strong"), *gate_steps.step_lines(task.review_steps))
    advice = [hints.hint(step.purpose, step.command) for step in steps_for(task, approval)]
    if task.saved_commit and task.status != "approved":
        advice.insert(0, hints.hint("See its change", command("task", "diff", task.key)))
    if task.history:
        advice.insert(0, hints.hint("See its log", command("task", "logs", task.key)))
    if advice:
        yield from ("", *advice)


def _facts(task: TaskDetail) -> dict[str, Span | None]:
    return {
        "status": tables.styled(task.status),
        "stage": task.stage and tables.STAGES[task.stage],
        "origin": task.blocked.origin if task.blocked else None,
        "agent": task.agent,
        "coder": "the escalate coder" if task.escalated else task.coder,
        "module": task.module,
        "story": task.story and f"{task.story}{'' if task.ready else ' (draft)'}",
        "proposed by": task.proposed_by,
        "written by": "a model" if task.unread else None,
        "priority": task.priority if task.priority != "normal" else None,
        "revises": task.revises,
        "after": ", ".join(task.after),
        "waiting on": ", ".join(task.waiting_on),
        "check": task.check,
        "pull": f"{pull.url} ({pull.state})" if (pull := task.pull_request) else None,
        "commit": task.commit,
        "saved work": None if task.commit else task.saved_commit,
        "accepted": "yes" if task.accepted else None,
        "corrections": str(task.corrections) if task.rounds else None,
        "cost": tables.cost(task) if task.rounds else None,
    }


def _round_row(round: RoundView) -> list[Span]:
    return [
        str(round.number),
        round.agent,
        coder_label(round) or "-",
        formatting.local_time(round.started_at),
        formatting.elapsed(round.ended_at - round.started_at) if round.ended_at else "-",
        round.ending or "under way",
        (round.commit or "-")[:10],
        formatting.money(round.cost_micros),
    ]


def _verdict_lines(verdict: VerdictView) -> Iterator[Line]:
    yield ""
    yield [(f"Gates on round {verdict.round}", "strong"), f", commit {verdict.commit[:10]}"]
    for result in verdict.results:
        outcome: Span = ("passed", "good") if result.passed else ("failed", "bad")
        yield ["  ", outcome, f"  {one_line(result.gate)}: {one_line(result.summary)}"]
        figures = [
            f"{name.replace('_', ' ')}: {_format(value)}" for name, value in result.figures.items()
        ]
        if figures:
            yield (f"    {one_line(', '.join(figures))}", "faint")
        yield from gate_steps.step_lines(result.steps)
        for note in result.notes:
            yield f"    note: {one_line(note)}"
        for finding in result.findings:
            yield from indent(str(finding), f"  {_QUOTE}")
        for hold in result.holds:
            yield from indent(f"hold: {hold}", f"  {_QUOTE}")
        for warning in result.warnings:
            yield from indent(f"warning, {warning}", f"  {_QUOTE}")


def _format(value: int | bool | None) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "unknown" if value is None else f"{value:,}"
