"""The JetStream streams and their subjects."""

from nats.js.api import StreamConfig

from wakeful.foundation.text import safe_name

COMMITTED_HEADER = "Wakeful-Committed"
"""The header that says when a message's outbox row was written, in seconds of Unix time."""

_DAY = 86_400
_MEGABYTE = 2**20


def _define_stream(name: str, *, per_subject: int, megabytes: int) -> StreamConfig:
    return StreamConfig(
        name=f"wakeful-{name}s",
        subjects=[f"wakeful.{name}.>"],
        max_age=7 * _DAY,
        max_bytes=megabytes * _MEGABYTE,
        max_msgs_per_subject=per_subject,
    )


# A wake makes all earlier wakes on its subject redundant, so a subject keeps only the last few.
AGENTS = _define_stream("agent", per_subject=32, megabytes=32)
GATES = _define_stream("gate", per_subject=32, megabytes=16)
EVENTS = _define_stream("event", per_subject=-1, megabytes=64)
STREAMS = (AGENTS, GATES, EVENTS)


def agent_subject(project: str, agent: str) -> str:
    return f"wakeful.agent.{project}.{safe_name(agent)}"


def gate_subject(project: str) -> str:
    return f"wakeful.gate.{project}"


def event_subject(project: str, kind: str) -> str:
    return f"wakeful.event.{project}.{kind}"
