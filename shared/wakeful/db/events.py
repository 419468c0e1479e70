"""The event log, and the outbox rows and notifications that go with each event."""

from collections.abc import Sequence
from uuid import UUID

import msgspec

from wakeful.db.bulk import BulkWrite
from wakeful.db.connection import Connection
from wakeful.domain.model import Project
from wakeful.domain.transitions.transition import Event, Wake
from wakeful.foundation.secrets import redacted, redacted_json
from wakeful.foundation.text import one_line, plain

CHANNEL = "wakeful"
"""The channel on which a project's name is sent whenever it has new events or outbox rows."""

# The lock is held until the commit. So a project's event ids commit in order, and a reader may
# follow them by "greater than the last". The insert joins with `locked`, so that it cannot draw an
# id before it has the lock.
_APPEND = """locked AS MATERIALIZED (
    SELECT pg_advisory_xact_lock(hashtextextended($1::uuid::text, 0))
    WHERE cardinality($4::text[]) > 0
), logged AS (
    INSERT INTO events (project, actor, type, agent, task, data)
    SELECT $1, $3, type, agent, task, data::jsonb
    FROM locked,
         unnest($4::text[], $5::text[], $6::text[], $7::text[]) AS e (type, agent, task, data)
    RETURNING id, type, agent, task
), queued AS (
    INSERT INTO outbox (project, kind, agent, module, task, event)
    SELECT $2, kind, agent, module, NULL, NULL::bigint
    FROM unnest($8::text[], $9::text[], $10::text[]) AS w (kind, agent, module)
    UNION ALL SELECT $2, type, agent, NULL, task, id FROM logged
)"""

_NOTIFIED = {
    "run.finished": "the run has finished",
    "dev.idle_tripped": "an agent has stopped",
    "task.question": "a coder has a question",
    "approval.requested": "an approval is waiting",
    "budget.reached": "the daily budget is reached",
    "project.paused": "the project is paused",
    "repository.missing": "the repository is missing",
}


async def append(
    db: Connection, project: Project, actor: str, events: Sequence[Event], wakes: Sequence[Wake]
) -> BulkWrite:
    """Return the write that stores events and their outbox rows.

    Only the unit of work calls this, for the last statement before its commit.
    """
    await _notify(db, project, [e for e in events if (e.type, actor) != ("project.paused", "user")])
    arguments = (
        project.id,
        project.name,
        actor,
        [event.type for event in events],
        [event.agent for event in events],
        [event.task for event in events],
        [_data(event) for event in events],
        [wake.kind for wake in wakes],
        [wake.agent for wake in wakes],
        [wake.module for wake in wakes],
    )
    return BulkWrite(_APPEND, arguments, select=f"pg_notify('{CHANNEL}', $2)")


async def is_recent(db: Connection, project: UUID, event: Event) -> bool:
    """Return whether the same event is among the project's latest, and less than an hour old."""
    found = await db.fetchval(
        """SELECT true FROM (SELECT * FROM events WHERE project = $1 ORDER BY id DESC LIMIT 1000) e
           WHERE type = $2 AND data = $3::text::jsonb AND at > now() - interval '1 hour'""",
        *(project, event.type, _data(event)),
    )
    return bool(found)


def _data(event: Event) -> str:
    return msgspec.json.encode(redacted_json({"message": event.message, **event.data})).decode()


async def _notify(db: Connection, project: Project, events: Sequence[Event]) -> None:
    for event in events:
        if event.type not in _NOTIFIED or not (urls := project.settings.notify):
            continue
        if event.type == "budget.reached" and await _budget_already_reported(db, project):
            continue
        subject = event.task or event.agent
        body = plain(f"{one_line(subject)}: {event.message}" if subject else event.message)
        await db.execute(
            """INSERT INTO notifications (project, url, title, body)
               SELECT $1, unnest($2::text[]), $3, $4""",
            project.id,
            urls,
            f"Wakeful, {project.name}: {_NOTIFIED[event.type]}",
            redacted(body)[:2000],
        )


async def _budget_already_reported(db: Connection, project: Project) -> bool:
    """Return whether another agent has already reported it. The user needs to be told only once."""
    latest = await db.fetchval(
        """SELECT type FROM events WHERE project = $1
           AND type IN ('budget.reached', 'task.claimed', 'project.activated')
           ORDER BY id DESC LIMIT 1""",
        project.id,
    )
    return bool(latest == "budget.reached")
