"""Shows a run's progress: a line for each event, and in a terminal, what each agent is doing."""

import time
from collections.abc import Callable
from datetime import UTC, datetime

from wakeful.foundation.text import dollars, one_line
from wakeful.schemas.response_bodies import AgentView
from wakeful_cli.client.project import POLL_SECONDS, ProjectClient
from wakeful_cli.launcher.detached_run import RunRecord
from wakeful_cli.output import formatting, gate_steps, tables
from wakeful_cli.output.events import progress_line
from wakeful_cli.output.footer import Footer
from wakeful_cli.output.terminal import Line

_MAX_POLL_SECONDS = 1.0
_MAX_AGENTS = 12
_IMPORT_EVENTS = ("task.created", "task.cancelled")


class RunProgress:
    def __init__(self, project: ProjectClient, record: RunRecord | None = None) -> None:
        """Progress is shown from now on, or from the start of a detached run's `record`."""
        self._project = project
        self._last_event = record.after_event if record else project.view.last_event
        self._import_end = record.import_end if record else 0
        self._started_at = record.started_at if record else datetime.now(UTC)
        self._working_since: dict[str | None, datetime] = {}
        self._agents: list[AgentView] = []
        self._stages: dict[str | None, str] = {}
        self._footer = Footer()
        self._slow_steps = gate_steps.SlowSteps()

    def skip_import_events(self) -> None:
        """Hide the events of the import that just ended, because it prints its own summary."""
        self._import_end = self._project.view.last_event

    def as_record(self, *, watch: bool) -> RunRecord:
        """Return a record from which another process can show the progress not yet printed."""
        return RunRecord(
            started_at=self._started_at,
            after_event=self._last_event,
            import_end=self._import_end,
            watch=watch,
        )

    def follow(
        self,
        *,
        watch: bool,
        poll: Callable[[], list[str]],
        has_ended: Callable[[], bool] | None = None,
    ) -> None:
        """Print progress until nothing more can happen without the user, or for ever with `watch`.

        `poll` is called on every pass, and returns warnings to print. A command that only looks on
        gives `has_ended`, which then decides when to return.
        """
        pause, announced = POLL_SECONDS, False
        with self._footer.showing(self._footer_lines) as live:
            while True:
                for warning in poll():
                    self._footer.echo([("Warning: ", "warning"), one_line(warning)])
                is_over = has_ended and has_ended()
                has_new_events = self.print_new_events()
                if live:
                    self._refresh_agents(has_new_events)
                else:
                    for line in self._slow_steps.new_lines(self._project.view.gate_activity):
                        self._footer.echo(line)
                if is_over or not (has_ended or watch or self._project.view.busy):
                    return
                if watch and not self._project.view.busy and not announced:
                    tally = tables.tally(self._project.view)
                    how = "`wakeful stop`" if has_ended else "Ctrl-C"
                    self._footer.echo(f"Watching for new tasks ({tally}). {how} stops.")
                announced = not self._project.view.busy
                pause = POLL_SECONDS if has_new_events else min(pause * 1.15, _MAX_POLL_SECONDS)
                time.sleep(pause)

    def print_new_events(self) -> bool:
        """Print the events since the last call, and return whether there were any."""
        if self._project.refresh().last_event <= self._last_event:
            return False
        for event in self._project.events(self._last_event):
            self._last_event = event.id
            if event.type in ("dev.working", "dev.awaiting_gate"):
                self._working_since[event.agent] = event.at
            if event.id <= self._import_end and event.type in _IMPORT_EVENTS:
                continue
            if line := progress_line(event):
                self._footer.echo(line)
        return True

    def _refresh_agents(self, has_new_events: bool) -> None:
        if has_new_events or not self._agents:
            self._agents = self._project.agents()
        # A task passes from one stage to the next without an event.
        in_review = self._project.view.counts.get("in_review")
        tasks = self._project.tasks("in_review") if in_review else []
        self._stages = {task.key: tables.STAGES[task.stage] for task in tasks if task.stage}

    def _footer_lines(self) -> list[Line]:
        view, now = self._project.view, datetime.now(UTC)
        lines: list[Line] = [""]
        active = [agent for agent in self._agents if agent.task or tables.idle_reason(agent)]
        for agent in active[:_MAX_AGENTS]:
            doing = agent.task or one_line(tables.idle_reason(agent))
            steps = agent.task and gate_steps.describe_current(view.gate_activity, agent.task)
            if stage := steps or self._stages.get(agent.task):
                doing += f", {stage}"
            since = self._working_since.get(agent.name) if agent.task else None
            took = f"  {formatting.elapsed(now - since)}" if since else ""
            state = tables.styled(agent.state)
            lines.append(
                [(one_line(agent.name), "strong"), "  ", state, f"  {doing}", (took, "faint")]
            )
        if len(active) > _MAX_AGENTS:
            lines.append(f"and {len(active) - _MAX_AGENTS} more agents")
        if steps := gate_steps.describe_current(view.gate_activity, None):
            lines.append([(one_line(view.target), "strong"), f"  {steps}"])
        spent = "" if view.cost_micros is None else f" · {dollars(view.cost_micros)}"
        took = formatting.elapsed(now - self._started_at)
        return [*lines, [(tables.tally(view), "strong"), (f"{spent} · {took}", "faint")]]
