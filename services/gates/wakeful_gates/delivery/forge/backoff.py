"""Whether and when the gates talk to a project's forge."""

from datetime import timedelta

from wakeful import forges
from wakeful.db.projects import FORGE_UNTOLD
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.model import Project
from wakeful.domain.transitions.transition import Event
from wakeful.forges import Forge, ForgeUnavailableError, TokenError
from wakeful.foundation.errors import WakefulError
from wakeful.foundation.text import duration, storable
from wakeful.git.command import RemoteError
from wakeful.settings.forge_address import TOKEN_VARIABLE, ForgeAddress, ForgeKind, forge_token

Trouble = ForgeUnavailableError | TokenError

LONGEST_OUTAGE = timedelta(hours=6)
_LONGEST_DELAY = 600.0

WAITS = "(p.forge_away_since IS NOT NULL AND p.forge_due > now()) IS TRUE"
DUE = f"""(p.forge_due <= now()
    OR p.forge_away_since IS NULL AND p.landing_waits IS NULL AND {FORGE_UNTOLD}) IS TRUE"""
"""Of a row `p` of `projects`."""


class Contacts:
    """A client is kept for each repository, so that its requests can be conditional."""

    def __init__(self) -> None:
        self._clients: dict[tuple[ForgeKind | None, ForgeAddress, str], Forge] = {}

    async def of(self, project: Project) -> Forge:
        address, named = project.forge, project.settings.forge
        if address is None:
            raise WakefulError(
                f"{project.remote} is a folder, and pull requests need a forge. `wakeful run "
                "--deliver pr` in a clone takes the forge from the clone's origin."
            )
        if not (token := forge_token()):
            raise TokenError(f"The gates have no {TOKEN_VARIABLE}. Set it, and run again.")
        if (named, address, token) not in self._clients:
            if not (kind := named or await forges.detect(address.root)):
                raise WakefulError(f"{address.root} is no forge that Wakeful knows. Set `forge`.")
            self._clients[named, address, token] = forges.connect(kind, address, token)
        return self._clients[named, address, token]

    async def trouble(self, project: Project, error: Exception) -> Trouble | None:
        """What an error says of the forge as a whole. Git's words do not say which it is."""
        if isinstance(error, Trouble):
            return error
        if not isinstance(error, RemoteError) or project.forge is None:
            return None
        try:
            await (await self.of(project)).verify()
        except (ForgeUnavailableError, TokenError) as trouble:
            return trouble
        except WakefulError:
            return None
        return ForgeUnavailableError(str(error))


async def note_trouble(tx: UnitOfWork, trouble: Trouble, poll_seconds: float) -> None:
    """Leave the forge alone for a while. If only a person can help, pause the project."""
    since = await tx.db.fetchval(
        "SELECT forge_away_since FROM projects WHERE id = $1", tx.project.id
    )
    lasted = tx.now - (since or tx.now)
    # Waiting half as long again as the outage has lasted makes the delays grow.
    delay = min(max(lasted.total_seconds() / 2, poll_seconds / 6), _LONGEST_DELAY)
    halt = None
    if isinstance(trouble, TokenError):
        halt, delay = str(trouble), max(delay, 10 * poll_seconds)
    else:
        delay = max(delay, min(trouble.retry_after_seconds or 0, LONGEST_OUTAGE.total_seconds()))
        if lasted >= LONGEST_OUTAGE:
            limit = duration(LONGEST_OUTAGE.total_seconds())
            halt = f"The forge has been away for more than {limit}. {trouble}"
    await tx.db.execute(
        """UPDATE projects SET forge_away_since = coalesce(forge_away_since, now()),
               forge_due = now() + make_interval(secs => $2), landing_waits = $3 WHERE id = $1""",
        *(tx.project.id, delay, halt and storable(halt)),
    )
    if halt and tx.project.paused is None:
        await tx.pause(halt)
    elif since is None:
        until = (tx.now + timedelta(seconds=delay)).isoformat()
        tx.record(Event("forge.waiting", str(trouble), data={"until": until}))


async def note_look(tx: UnitOfWork, next_in_seconds: float) -> None:
    was_away = await tx.db.fetchval(
        "SELECT forge_away_since IS NOT NULL FROM projects WHERE id = $1", tx.project.id
    )
    await tx.db.execute(
        """UPDATE projects
           SET forge_away_since = NULL, forge_due = now() + make_interval(secs => $2)
           WHERE id = $1 AND forge_due IS NOT NULL""",
        *(tx.project.id, next_in_seconds),
    )
    if was_away:
        await tx.db.execute("UPDATE projects SET landing_waits = NULL WHERE id = $1", tx.project.id)
        tx.record(Event("forge.back", "The forge answers again."))
