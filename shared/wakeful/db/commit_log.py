"""Writes a log line for each event of a committed transaction."""

from collections.abc import Sequence

import structlog

from wakeful.domain.transitions.transition import Event, Transition

MAX_EVENTS = 100
"""A transaction with more events, such as an import, gets one line for them all."""

log = structlog.get_logger()


def log_commit(
    project: str, actor: str, events: Sequence[Event], transitions: Sequence[Transition]
) -> None:
    """Log the events by type only, because their messages quote coders and tests."""
    if len(events) > MAX_EVENTS:
        log.info("events", project=project, actor=actor, count=len(events))
        return
    attempts = {t.task.key: t.ended[0] for t in transitions if t.task and t.ended}
    attempts |= {t.task.key: t.task.claim.attempt for t in transitions if t.task and t.task.claim}
    context = structlog.contextvars.get_contextvars()
    for event in events:
        # One transaction can end an agent's task and claim its next.
        same_task = event.task is not None and event.task == context.get("task")
        log.info(
            event.type,
            project=project,
            agent=event.agent,
            task=event.task,
            attempt=attempts.get(event.task or "", context.get("attempt") if same_task else None),
            actor=actor,
            by=event.data.get("by"),
        )
