"""Writes the warnings that a project's report shows."""

from collections.abc import Sequence
from uuid import UUID

from wakeful.db.connection import Connection
from wakeful.domain.suite_locks import CLASH_WARNING
from wakeful.foundation.secrets import redacted


async def save_check_warnings(db: Connection, project: UUID, warnings: Sequence[str]) -> None:
    """Keep the warnings of the check before a run, so that the report can repeat them.

    They replace all others but that of a clash, which only an activation ends.
    """
    query = """UPDATE projects SET warnings = $2::text[] || ARRAY(
                   SELECT old FROM unnest(warnings) old WHERE old = $3) WHERE id = $1"""
    await db.execute(query, project, list(map(redacted, warnings)), CLASH_WARNING)


async def replace_project_warning(
    db: Connection, project: UUID, prefix: str, warning: str | None
) -> None:
    """Remove the report's warnings that begin with the prefix, and add this one, if any."""
    await db.execute(
        """UPDATE projects SET warnings = $3::text[] || ARRAY(
               SELECT old FROM unnest(warnings) old WHERE NOT starts_with(old, $2))
           WHERE id = $1""",
        *(project, prefix, [redacted(warning)] if warning else []),
    )
