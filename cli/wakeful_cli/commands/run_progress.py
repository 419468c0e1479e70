"""Shows a run as it goes: a line for each step, and in a terminal, what each agent is doing."""

import time
from collections.abc import Callable
from datetime import UTC, datetime

from wakeful.foundation.text import dollars, one_line
from wakeful.schemas.api import AgentView
from wakeful_cli.client.project import POLL_SECONDS, ProjectClient
from wakeful_cli.output import tables, terminal
from wakeful_cli.output.events import progress_line
from wakeful_cli.output.footer import Footer
from wakeful_cli.output.terminal import Line

_SLOWEST_POLL = 1.0
_MOST_AGENTS = 12
_BY_IMPORT = ("task.created", "task.cancelled")


class Progress:
    def __init__(self, project: ProjectClient) -> None:
        self._project = project
        self._seen = project.view.last_event
        self._imported = 0
        self._began = datetime.now(UTC)
        self._working_since: dict[str | None, datetime] = {}
        self._agents: list[AgentView] = []
        self._stages: dict[str | None, str] = {}
        self._footer = Footer()

    def pass_over_import(self) -> None:
        """An import says in a line what would be an event for each of its tasks."""
        self._imported = self._project.view.last_event

    def follow(self, *, for_ever: bool, meanwhile: Callable[[], list[str]]) -> None:
        """Return when nothing more can happen without a person. `meanwhile` returns warnings."""
        pause, announced = POLL_SECONDS, False
        with self._footer.shown(self._summary) as live:
            while True:
                for warning in meanwhile():
                    self._footer.say([("Warning: ", "warning"), one_line(warning)])
                news = self.catch_up()
                if live:
                    self._look_at_agents(news)
                if not self._project.view.busy and not for_ever:
                    return
                if not self._project.view.busy and not announced:
                    tally = tables.tally(self._project.view)
                    self._footer.say(f"Watching for new tasks ({tally}). Ctrl-C stops.")
                announced = not self._project.view.busy
                pause = POLL_SECONDS if news else min(pause * 1.15, _SLOWEST_POLL)
                time.sleep(pause)

    def catch_up(self) -> bool:
        """Print what has happened since the last look, and say whether anything has."""
        if self._project.look().last_event <= self._seen:
            return False
        for event in self._project.events(self._seen):
            self._seen = event.id
            if event.type in ("dev.working", "dev.awaiting_gate"):
                self._working_since[event.agent] = event.at
            if event.id <= self._imported and event.type in _BY_IMPORT:
                continue
            if line := progress_line(event):
                self._footer.say(line)
        return True

    def _look_at_agents(self, news: bool) -> None:
        if news or not self._agents:
            self._agents = self._project.agents()
        # A task passes from one stage to the next without an event.
        judged = self._project.view.counts.get("in_review")
        tasks = self._project.tasks("in_review") if judged else []
        self._stages = {task.key: tables.STAGES[task.stage] for task in tasks if task.stage}

    def _summary(self) -> list[Line]:
        view, now = self._project.view, datetime.now(UTC)
        lines: list[Line] = [""]
        active = [agent for agent in self._agents if agent.task or tables.why_resting(agent)]
        for agent in active[:_MOST_AGENTS]:
            doing = agent.task or one_line(tables.why_resting(agent))
            if stage := self._stages.get(agent.task):
                doing += f", {stage}"
            since = self._working_since.get(agent.name) if agent.task else None
            took = f"  {terminal.elapsed(now - since)}" if since else ""
            state = tables.toned(agent.state)
            lines.append(
                [(one_line(agent.name), "strong"), "  ", state, f"  {doing}", (took, "faint")]
            )
        if len(active) > _MOST_AGENTS:
            lines.append(f"and {len(active) - _MOST_AGENTS} more agents")
        spent = "" if view.cost_micros is None else f" · {dollars(view.cost_micros)}"
        took = terminal.elapsed(now - self._began)
        return [*lines, [(tables.tally(view), "strong"), (f"{spent} · {took}", "faint")]]
