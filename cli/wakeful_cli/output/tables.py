"""Formats projects, agents and tasks as one line each."""

from collections.abc import Iterable
from typing import get_args

from wakeful.domain.model import Stage, Status
from wakeful.foundation.text import listed, one_line
from wakeful.schemas.response_bodies import AgentView, ProjectView, TaskView
from wakeful_cli.output import formatting, terminal
from wakeful_cli.output.terminal import Line, Span, Tone

STATUSES: tuple[Status, ...] = get_args(Status)

_TONES: dict[str, Tone] = {
    "done": "good",
    "blocked": "bad",
    "idle_tripped": "bad",
    "approved": "warning",
    "paused": "warning",
    "cancelled": "faint",
    "reverted": "faint",
}
_STATUS_LABELS: dict[Status, str] = {
    "done": "done",
    "in_progress": "in progress",
    "in_review": "in review",
    "approved": "waiting for approval",
    "blocked": "blocked",
    "todo": "to do",
    "cancelled": "cancelled",
    "reverted": "reverted",
}
STAGES: dict[Stage, str] = {
    "review": "being checked",
    "queued": "waiting to land",
    "landing": "landing",
}
_HELD_BACK = {
    "until": "the time given as `until` has passed",
    "budget": "the daily budget does not cover another task",
    "reserved": "other agents have reserved the rest of the daily budget",
}
_NOTE_LENGTH = 100


def styled(state: str) -> Span:
    """Pair a status or an agent's state with its colour."""
    return (state, _TONES.get(state, "plain"))


def delivers_pulls(project: ProjectView) -> bool:
    return bool(project.settings["deliver"] == "pr")


def tally(project: ProjectView, held: int = 0) -> str:
    """Return the project's task counts as text, such as "2 done, 1 blocked".

    `held` is how many of the `approved` tasks are held, where the caller knows that.
    """
    labels = dict(_STATUS_LABELS)
    numbers = project.counts | {"approved": project.counts.get("approved", 0) - held}
    if delivers_pulls(project) and project.settings["autonomy"] == "auto":
        labels["approved"] = "waiting to be merged"
    counts = [f"{n:,} {label}" for s, label in labels.items() if (n := numbers.get(s))]
    return ", ".join(counts + ([f"{held:,} held"] if held else [])) or "no tasks"


def cost(task: TaskView) -> str:
    """Format a task's cost. It is a lower bound if some round reported no cost."""
    is_lower_bound = task.cost_micros is not None and task.unreported_rounds
    return f"{'at least ' if is_lower_bound else ''}{formatting.money(task.cost_micros)}"


def idle_reason(agent: AgentView) -> str:
    """Return why the agent is paused, tripped or held back, or "" if it is not."""
    if agent.paused_until:
        return f"until {formatting.local_time(agent.paused_until)}: {agent.reason}"
    return agent.reason or _HELD_BACK.get(agent.held_back or "", "")


def agent_table(agents: Iterable[AgentView]) -> list[Line]:
    def row(agent: AgentView) -> list[Span]:
        limit = agent.max_consecutive_blocked
        streak = f"{agent.consecutive_blocked}{'' if limit is None else f' of {limit}'}"
        note = formatting.shorten(one_line(idle_reason(agent)), 2 * _NOTE_LENGTH)
        return [agent.name, styled(agent.state), agent.task or "-", streak, note]

    return terminal.table(["agent", "state", "task", "blocked in a row", ""], map(row, agents))


def task_table(tasks: Iterable[TaskView]) -> list[Line]:
    def row(task: TaskView) -> list[Span]:
        note = formatting.shorten(one_line(_task_note(task)), _NOTE_LENGTH)
        return [
            task.key,
            styled(task.status),
            task.module,
            cost(task) if task.rounds else "-",
            formatting.shorten(one_line(task.title), _NOTE_LENGTH),
            (note, "faint"),
        ]

    return terminal.table(["task", "status", "module", "cost", "title", ""], map(row, tasks))


def _task_note(task: TaskView) -> str:
    if task.blocked:
        return f"{'question' if task.question else task.blocked.origin}: {task.blocked.reason}"
    if task.status == "todo" and not task.ready:
        return "draft"
    if task.stage:
        return STAGES[task.stage]
    if task.waiting_on:
        return f"waits on {listed(task.waiting_on, 3)}"
    url = task.pull_request.url if task.pull_request else ""
    return (task.commit or "")[:10] or task.agent or url
