"""A project's transitions: pauses, the schedule of forge polls, and what holds up delivery."""

from datetime import datetime, timedelta

from msgspec.structs import replace

from wakeful.domain.model import POLL_AT_ONCE, ForgePolling, Project
from wakeful.domain.outages import poll_delay
from wakeful.domain.transitions import verdicts
from wakeful.domain.transitions.transition import NO_CHANGE, WAKE_GATES, Event, Transition
from wakeful.foundation.text import duration

GATE_FAULTS_THAT_PAUSE = 3
LONGEST_FORGE_OUTAGE = timedelta(hours=6)


def pause(project: Project, reason: str) -> Transition:
    """Stop claims until a person activates the project."""
    if project.paused == reason:
        return NO_CHANGE
    paused = replace(project, paused=reason)
    return Transition(project=paused, events=(Event("project.paused", reason),))


def activate(project: Project) -> Transition:
    """Let agents claim again. The forge is polled at once, as the token may be new."""
    active = replace(project, paused=None, cannot_follow=None, gate_faults=0)
    active = replace(active, activations=project.activations + 1)
    if project.forge is None:
        return Transition(project=active)
    polled = schedule_poll(replace(active, landing_waits=None), POLL_AT_ONCE)
    return polled.then(Transition(wakes=(WAKE_GATES,)))


def count_gate_faults(project: Project, verdict: verdicts.Verdict) -> Transition:
    """Pause the project once a gate itself has failed for several tasks in a row."""
    if isinstance(verdict, verdicts.Passed | verdicts.Rejected):
        return Transition(project=replace(project, gate_faults=0))
    if not isinstance(verdict, verdicts.GateFailed):
        return NO_CHANGE
    counted = replace(project, gate_faults=project.gate_faults + 1)
    if counted.gate_faults < GATE_FAULTS_THAT_PAUSE:
        return Transition(project=counted)
    reason = f"{counted.gate_faults} tasks in a row were blocked by a gate's fault."
    return Transition(project=counted).then(pause(counted, f"{reason} {verdict.reason}"))


def delivery_failed(project: Project, reason: str, *, run_waits: bool = False) -> Transition:
    """Record why nothing can be delivered. The same reason is announced only once."""
    waiting = replace(project, landing_waits=reason, run_waits=run_waits)
    if project.landing_waits == reason:
        return Transition(project=waiting)
    return Transition(project=waiting, events=(Event("landing.waiting", reason),))


def delivery_resumed(project: Project) -> Transition:
    """Record that nothing holds up delivery any more."""
    return Transition(project=replace(project, landing_waits=None))


def rebase_failed(project: Project, reason: str) -> Transition:
    """Record why the target stays on an earlier base. The same reason is announced only once."""
    if project.cannot_follow == reason:
        return NO_CHANGE
    behind = replace(project, cannot_follow=reason)
    return Transition(project=behind, events=(Event("target.behind", reason),))


def rebase_succeeded(project: Project) -> Transition:
    """Record that the target is built on the current base."""
    return Transition(project=replace(project, cannot_follow=None))


def schedule_poll(project: Project, next_poll: datetime) -> Transition:
    """Set the time of the next poll. An outage that is under way stays on record."""
    since = project.polling.unavailable_since if project.polling else None
    return Transition(project=replace(project, polling=ForgePolling(next_poll, since)))


def forge_polled(project: Project, now: datetime, interval: timedelta) -> Transition:
    """Schedule the next poll after one that the forge answered. That ends any outage."""
    if project.polling is None:
        return NO_CHANGE
    polled = replace(project, polling=ForgePolling(now + interval))
    if project.polling.unavailable_since is None:
        return Transition(project=polled)
    back = Event("forge.back", "The forge answers again.")
    return Transition(project=replace(polled, landing_waits=None), events=(back,))


def forge_unavailable(
    project: Project,
    now: datetime,
    interval: timedelta,
    reason: str,
    retry_after_seconds: float | None,
) -> Transition:
    """Back off from a forge that is down or limits our rate. A long outage pauses the project."""
    longest = LONGEST_FORGE_OUTAGE.total_seconds()
    requested = timedelta(seconds=min(retry_after_seconds or 0, longest))
    delay = max(poll_delay(now - _outage_start(project, now), interval), requested)
    if now - _outage_start(project, now) < LONGEST_FORGE_OUTAGE:
        return _back_off(project, now, delay, reason, pause_reason=None)
    too_long = f"The forge has been unavailable for more than {duration(longest)}. {reason}"
    return _back_off(project, now, delay, reason, pause_reason=too_long)


def token_refused(project: Project, now: datetime, interval: timedelta, reason: str) -> Transition:
    """Pause the project and poll only rarely, since a person must replace the token."""
    delay = max(poll_delay(now - _outage_start(project, now), interval), 10 * interval)
    return _back_off(project, now, delay, reason, pause_reason=reason)


def _outage_start(project: Project, now: datetime) -> datetime:
    return (project.polling and project.polling.unavailable_since) or now


def _back_off(
    project: Project, now: datetime, delay: timedelta, reason: str, pause_reason: str | None
) -> Transition:
    """Put off the next poll, and announce a new outage. A `pause_reason` pauses the project."""
    polling = ForgePolling(now + delay, _outage_start(project, now))
    waiting = replace(project, polling=polling, landing_waits=pause_reason, run_waits=False)
    if pause_reason and project.paused is None:
        return pause(waiting, pause_reason)
    if project.polling and project.polling.unavailable_since:
        return Transition(project=waiting)
    event = Event("forge.waiting", reason, data={"until": polling.next_poll.isoformat()})
    return Transition(project=waiting, events=(event,))
