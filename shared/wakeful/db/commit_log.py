"""Writes a log line for each event of a committed transaction."""

from collections.abc import Sequence

import structlog

from wakeful.domain.transitions.transition import Event, Transition

MOST_EVENTS = 100
"""A transaction with more, such as an import, gets one line for them all."""

log = structlog.get_logger()


def log_commit(
    project: str, actor: str, events: Sequence[Event], changes: Sequence[Transition]
) -> None:
    """Log a transaction's events by name alone: their messages quote coders and tests."""
    if len(events) > MOST_EVENTS:
        log.info("events", project=project, actor=actor, count=len(events))
        return
    attempts = {c.task.key: c.ended[0] for c in changes if c.task and c.ended}
    attempts |= {c.task.key: c.task.claim.attempt for c in changes if c.task and c.task.claim}
    around = structlog.contextvars.get_contextvars()
    for event in events:
        # One transaction can end an agent's task and claim its next.
        same_task = event.task is not None and event.task == around.get("task")
        log.info(
            event.type,
            project=project,
            agent=event.agent,
            task=event.task,
            attempt=attempts.get(event.task or "", around.get("attempt") if same_task else None),
            actor=actor,
            by=event.data.get("by"),
        )
