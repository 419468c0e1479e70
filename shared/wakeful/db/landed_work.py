"""Identifies the work that a merge would bring into base."""

from uuid import UUID

from wakeful.db.connection import Connection


async def digest_landed_work(db: Connection, project: UUID) -> str:
    """Return a digest that changes when a task lands, is reverted, or has its work replaced.

    A rebuild of the target does not change it. During a rework, the old work is on the target.
    """
    query = """SELECT encode(sha256(convert_to(coalesce(string_agg(concat(
                   id, ' ', coalesce(rework #>> '{work,commit}', work_commit)), ',' ORDER BY id
               ), ''), 'UTF8')), 'hex')
               FROM tasks WHERE project = $1 AND landed IS NOT NULL"""
    return str(await db.fetchval(query, project))
