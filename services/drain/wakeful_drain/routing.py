"""Turns an outbox row into the messages to publish, each with its subject."""

from uuid import uuid5

from msgspec import Struct
from msgspec.structs import replace

from wakeful.runtime.bus.streams import agent_subject, event_subject, gate_subject
from wakeful.schemas.messages import Message
from wakeful_drain.queries.outbox import OutboxRow

MAX_RECIPIENTS = 16
"""In a module with more agents, only this many get a message, and the engine wakes the rest."""


class OutgoingMessage(Struct, frozen=True):
    subject: str
    message: Message
    id: str
    """JetStream drops a repeated id across the whole stream, so each recipient has its own."""


def route_row(row: OutboxRow) -> list[OutgoingMessage]:
    """Return the messages for an event, or for a wake of a module, of one agent or of the gates.

    A module's wake goes to its agents whatever their states, because the engine checks each state.
    """
    message = Message(
        v=1, kind=row.kind, project=row.project, agent=row.agent, task=row.task, event=row.event
    )
    if row.event is not None:
        return [OutgoingMessage(event_subject(row.project, row.kind), message, str(row.uid))]
    if row.agents is None:
        subject = agent_subject(row.project, row.agent) if row.agent else gate_subject(row.project)
        return [OutgoingMessage(subject, message, str(row.uid))]
    if len(row.agents) > MAX_RECIPIENTS:
        message = replace(message, module=row.module)
    subjects = {name: agent_subject(row.project, name) for name in row.agents[:MAX_RECIPIENTS]}
    return [
        OutgoingMessage(subject, replace(message, agent=name), str(uuid5(row.uid, subject)))
        for name, subject in subjects.items()
    ]
