"""Which subjects an outbox row goes to."""

from datetime import datetime
from uuid import UUID, uuid5

from msgspec import Struct

from wakeful.runtime.bus.streams import agent_subject, event_subject, gate_subject
from wakeful.schemas.messages import Message

MOST_RECIPIENTS = 16
"""In a larger module only the first agents get a message, and the engine passes it on."""


class OutboxRow(Struct, frozen=True):
    id: int
    uid: UUID
    project: str
    kind: str
    agent: str | None
    module: str | None
    task: str | None
    event: int | None
    at: datetime
    agents: list[str] | None
    """The module's first agents: one more than get a message, if it has more."""


class OutgoingMessage(Struct, frozen=True):
    subject: str
    message: Message
    id: str
    """JetStream drops a repeat of it across the whole stream, so each recipient has its own."""


def route_row(row: OutboxRow) -> list[OutgoingMessage]:
    """A module's wake goes to its agents whatever their states: each looks for itself."""

    def to(subject: str, agent: str | None, module: str | None = None) -> OutgoingMessage:
        message = Message(
            v=1,
            kind=row.kind,
            project=row.project,
            agent=agent,
            task=row.task,
            event=row.event,
            module=module,
        )
        shared = row.agents is not None
        return OutgoingMessage(
            subject, message, str(uuid5(row.uid, subject) if shared else row.uid)
        )

    if row.event is not None:
        return [to(event_subject(row.project, row.kind), row.agent)]
    if row.agents is not None:
        module = row.module if len(row.agents) > MOST_RECIPIENTS else None
        names = row.agents[:MOST_RECIPIENTS]
        return [to(agent_subject(row.project, name), name, module) for name in names]
    if row.agent is not None:
        return [to(agent_subject(row.project, row.agent), row.agent)]
    return [to(gate_subject(row.project), None)]
