"""Says what the gates are doing, and how long each step has taken."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta

from wakeful.domain.gate_results import GateActivity, GateStep
from wakeful.foundation.text import one_line
from wakeful_cli.output import formatting
from wakeful_cli.output.terminal import Line

_SLOW_SECONDS, _REPEAT_SECONDS = 10, 60


def describe_current(activities: Iterable[GateActivity], task: str | None) -> str:
    """Return the steps that are under way for a task, or with None, for the target."""
    steps = [step for activity in activities if activity.task == task for step in activity.steps]
    return "; ".join(_so_far(step) for step in steps if step.seconds is None)


def step_lines(steps: Iterable[GateStep]) -> Iterator[Line]:
    for step in steps:
        if step.seconds is None:
            yield f"    {formatting.elapsed(_age(step)):>7}  {one_line(step.name)} (under way)"
        else:
            took = formatting.elapsed(timedelta(seconds=step.seconds))
            took = f"{step.seconds:.1f}s" if step.seconds < 10 else took
            yield (f"    {took:>7}  {one_line(step.name)}", "faint")


class SlowSteps:
    """Gives a line for each step that has taken ten seconds, and another every minute."""

    def __init__(self) -> None:
        self._announced: set[tuple[object, ...]] = set()

    def new_lines(self, activities: Iterable[GateActivity]) -> list[Line]:
        slow = {
            (activity.task, step.started_at, seconds // _REPEAT_SECONDS): (activity.task, step)
            for activity in activities
            for step in activity.steps
            if step.seconds is None and (seconds := _age(step).total_seconds()) >= _SLOW_SECONDS
        }
        new = [slow[key] for key in slow if key not in self._announced]
        self._announced = set(slow)
        return [(f"  {task or 'Gates'}: {_so_far(step)}", "faint") for task, step in new]


def _so_far(step: GateStep) -> str:
    name = one_line(step.name)
    return f"{name[:1].lower()}{name[1:]}, {formatting.elapsed(_age(step))} so far"


def _age(step: GateStep) -> timedelta:
    return datetime.now(UTC) - step.started_at
