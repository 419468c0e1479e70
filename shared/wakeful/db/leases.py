"""The `leases` table. Only the holder of a lease's token may write for its job."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Literal
from uuid import UUID

from msgspec import Struct
from msgspec.structs import astuple

from wakeful.db.bulk import BulkWrite, unnest
from wakeful.db.connection import Connection

LeaseKind = Literal["round", "review", "landing"]
"""What a lease is for. The "landing" lease covers all of a project's delivery."""

HELD = "SELECT token FROM leases WHERE token = ANY({}) FOR KEY SHARE"
"""Finds the tokens that are still valid. Its lock delays a takeover, but not a renewal."""

_GRANT = f"""leases_granted AS (
    INSERT INTO leases (project, kind, subject, token, host, expires_at)
    SELECT *, $5::text, clock_timestamp() + make_interval(secs => $6)
    FROM {unnest("project uuid, kind text, subject bigint, token uuid")})"""


class LeaseLostError(Exception):
    """Another process has taken over the job, so this one must write nothing more."""


class Lease(Struct, frozen=True):
    project: UUID
    kind: LeaseKind
    subject: int
    """The agent of a round, the task of a review, or zero for delivery."""
    token: UUID


async def take(db: Connection, lease: Lease, host: str, seconds: float) -> bool:
    """Take the lease if nobody has it, and return whether that worked."""
    taken = await db.fetchval(
        """INSERT INTO leases (project, kind, subject, token, host, expires_at)
           VALUES ($1, $2, $3, $4, $5, clock_timestamp() + make_interval(secs => $6))
           ON CONFLICT DO NOTHING RETURNING true""",
        lease.project,
        lease.kind,
        lease.subject,
        lease.token,
        host,
        seconds,
    )
    return bool(taken)


def grant(leases: Sequence[Lease], host: str, seconds: float) -> BulkWrite | None:
    """Return the write that stores leases which must be free. It fails if one is not."""
    columns = list(zip(*map(astuple, leases), strict=True))
    return BulkWrite(_GRANT, [*columns, host, seconds]) if leases else None


async def still_held(db: Connection, tokens: Collection[UUID]) -> set[UUID]:
    """Return those of the tokens that are still valid."""
    return {token for (token,) in await db.fetch(HELD.format("$1"), tokens)}


def release_all(tokens: Collection[UUID]) -> BulkWrite:
    return BulkWrite("leases_ended AS (DELETE FROM leases WHERE token = ANY($1))", [tokens])


async def renew(db: Connection, tokens: Collection[UUID], seconds: float) -> set[UUID]:
    """Extend the leases that nobody has taken over, even expired ones. Return the others."""
    rows = await db.fetch(
        """WITH renewed AS (
               UPDATE leases SET expires_at = clock_timestamp() + make_interval(secs => $2)
               WHERE token IN (
                   SELECT token FROM leases WHERE token = ANY($1) FOR NO KEY UPDATE SKIP LOCKED))
           SELECT token FROM leases WHERE token = ANY($1)""",
        list(tokens),
        seconds,
    )
    return set(tokens) - {row["token"] for row in rows}


async def release(db: Connection, token: UUID) -> bool:
    return bool(await db.fetchval("DELETE FROM leases WHERE token = $1 RETURNING true", token))


async def take_over(
    db: Connection,
    kinds: Collection[LeaseKind],
    only_project: str | None,
    host: str,
    seconds: float,
    expired_by: datetime,
) -> list[Lease]:
    """Give new tokens to the leases that had expired by this time, and return them.

    Other hosts wait half a lease longer for a round, because only its own host can save its files.
    """
    rows = await db.fetch(
        """UPDATE leases SET token = gen_random_uuid(), host = $3,
                             expires_at = clock_timestamp() + make_interval(secs => $4)
           WHERE token IN (
               SELECT token FROM leases
               WHERE kind = ANY($1)
                 AND ($2::text IS NULL OR project = (SELECT id FROM projects WHERE name = $2))
                 AND expires_at < $5::timestamptz - make_interval(
                     secs => CASE WHEN kind = 'round' AND host <> $3 THEN $4 / 2 ELSE 0 END)
               FOR UPDATE SKIP LOCKED)
           RETURNING project, kind, subject, token""",
        list(kinds),
        only_project,
        host,
        seconds,
        expired_by,
    )
    return [Lease(*row.values()) for row in rows]
