"""Which subjects an outbox row goes to."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from uuid import UUID, uuid5

from msgspec import Struct

from wakeful.bus.messages import Message, agent_subject, event_subject, gate_subject

Modules = Mapping[tuple[str, str], Sequence[str]]
"""The names of the agents of each project and module."""


class Row(Struct, frozen=True):
    id: int
    uid: UUID
    project: str
    kind: str
    agent: str | None
    module: str | None
    task: str | None
    event: int | None
    at: datetime


class Delivery(Struct, frozen=True):
    subject: str
    message: Message
    id: str
    """JetStream drops a repeat of it across the whole stream, so each recipient has its own."""


def route(row: Row, modules: Modules) -> list[Delivery]:
    """A module's wake goes to all its agents, whatever their states: each looks for itself."""

    def to(subject: str, agent: str | None) -> Delivery:
        message = Message(
            v=1, kind=row.kind, project=row.project, agent=agent, task=row.task, event=row.event
        )
        return Delivery(subject, message, str(uuid5(row.uid, subject)))

    if row.event is not None:
        return [to(event_subject(row.project, row.kind), row.agent)]
    if row.module is not None:
        agents = modules.get((row.project, row.module), ())
        return [to(agent_subject(row.project, agent), agent) for agent in agents]
    if row.agent is not None:
        return [to(agent_subject(row.project, row.agent), row.agent)]
    return [to(gate_subject(row.project), None)]
