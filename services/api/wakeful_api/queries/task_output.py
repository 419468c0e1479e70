"""Reads a task's log from the `logs` table, and its patch from the `bundles` table."""

from uuid import UUID

from wakeful.db.connection import Connection
from wakeful.schemas.response_bodies import LogChunk

_BUNDLE = "FROM bundles WHERE project = $1 AND commit = $2"
# Each log chunk's heading, size and byte offset. Postgres knows a text's size without reading it.
_CHUNKS = """
    SELECT *, sum(size) OVER (ORDER BY id) - size AS start FROM (
        SELECT id, heading, octet_length(heading) + bytes AS size FROM (
            SELECT id, octet_length(text) AS bytes, CASE
                WHEN round = lag(round) OVER (ORDER BY id) THEN ''
                ELSE E'\\n── Round ' || round || E' ──\\n' END AS heading
            FROM logs WHERE task = $1) headed) sized"""


async def list_log_chunks(db: Connection, task: int, after: int, limit: int) -> list[LogChunk]:
    query = "SELECT id, round, text FROM logs WHERE task = $1 AND id > $2 ORDER BY id LIMIT $3"
    return [LogChunk(**row) for row in await db.fetch(query, task, after, limit)]


async def measure_log(db: Connection, task: int) -> int:
    """Return the log's size in bytes, including a heading for each round."""
    return await db.fetchval(f"SELECT sum(size)::bigint FROM ({_CHUNKS}) chunks", task) or 0


async def slice_log(db: Connection, task: int, start: int, end: int) -> bytes:
    """Return the log's bytes from `start` up to `end`, including a heading for each round."""
    query = f"""SELECT substring(convert_to(heading || text, 'UTF8')
                                 FROM ($2 - start + 1)::int FOR ($3 - $2)::int)
                FROM ({_CHUNKS}) chunks JOIN logs USING (id)
                WHERE start + size > $2::bigint AND start < $3::bigint ORDER BY id"""
    return b"".join(row[0] for row in await db.fetch(query, task, start, end))


async def load_patch(db: Connection, project: UUID, commit: str | None) -> bytes:
    return await db.fetchval(f"SELECT patch {_BUNDLE}", project, commit) or b""


async def measure_patch(db: Connection, project: UUID, commit: str | None) -> int:
    return await db.fetchval(f"SELECT octet_length(patch) {_BUNDLE}", project, commit) or 0


async def slice_patch(
    db: Connection, project: UUID, commit: str | None, start: int, end: int
) -> bytes:
    query = f"SELECT substring(patch FROM $3::int FOR $4::int) {_BUNDLE}"
    return await db.fetchval(query, project, commit, start + 1, end - start) or b""
