"""The `outages` table, which has a row for each provider that failed when it was last tried."""

from uuid import UUID

from wakeful.db.connection import Connection
from wakeful.domain.outages import LONGEST_OUTAGE, ProviderOutage
from wakeful.foundation.secrets import redacted


async def load(db: Connection, project: UUID) -> dict[str, ProviderOutage]:
    """Return the project's outages by provider, including those that are due to be tried again."""
    query = "SELECT provider, reason, since, until, needs_trial FROM outages WHERE project = $1"
    return {provider: ProviderOutage(*rest) for provider, *rest in await db.fetch(query, project)}


async def lock(db: Connection, project: UUID) -> dict[str, ProviderOutage]:
    """Lock the project's outages until the transaction ends, and return them."""
    await db.execute("SELECT pg_advisory_xact_lock(hashtextextended($1, 20))", str(project))
    return await load(db, project)


async def save(db: Connection, project: UUID, provider: str, outage: ProviderOutage) -> None:
    """Store a provider's outage. The project's outages must be locked."""
    await db.execute(
        """INSERT INTO outages VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (project, provider)
           DO UPDATE SET reason = $3, since = $4, until = $5, needs_trial = $6""",
        *(project, provider, redacted(outage.reason), outage.since, outage.until),
        outage.needs_trial,
    )


async def delete(db: Connection, project: UUID, provider: str) -> None:
    """Record that a provider works again. The project's outages must be locked."""
    await db.execute("DELETE FROM outages WHERE project = $1 AND provider = $2", project, provider)


async def forget_lasting(db: Connection, project: UUID) -> None:
    """Forget the outages that no agent would wait for, since a person may have put them right."""
    await lock(db, project)
    await db.execute(
        """DELETE FROM outages WHERE project = $1
           AND (until IS NULL OR until > now() + $2 OR since <= now() - $2::interval)""",
        *(project, LONGEST_OUTAGE),
    )
