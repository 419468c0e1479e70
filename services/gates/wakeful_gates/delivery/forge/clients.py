"""Connects to a project's forge, and tells an outage of it from other errors."""

from datetime import timedelta

from wakeful import forges
from wakeful.domain.model import Project
from wakeful.forges import Forge, ForgeUnavailableError, TokenError
from wakeful.foundation.errors import WakefulError
from wakeful.git.command import RemoteError
from wakeful.settings.environment import forge_poll_seconds
from wakeful.settings.forge_address import TOKEN_VARIABLE, ForgeAddress, ForgeKind, forge_token


def poll_interval() -> timedelta:
    return timedelta(seconds=forge_poll_seconds())


class ForgeClients:
    """Keeps one client for each repository, so that its requests can be conditional."""

    def __init__(self) -> None:
        self._clients: dict[tuple[ForgeKind | None, ForgeAddress, str], Forge] = {}

    async def get(self, project: Project) -> Forge:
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

    async def diagnose(
        self, project: Project, error: Exception
    ) -> ForgeUnavailableError | TokenError | None:
        """Return the outage or the bad token behind an error, if there is one.

        Git's message does not tell the two apart, so the forge's API is asked.
        """
        if isinstance(error, ForgeUnavailableError | TokenError):
            return error
        if not isinstance(error, RemoteError) or project.forge is None:
            return None
        try:
            await (await self.get(project)).verify()
        except (ForgeUnavailableError, TokenError) as cause:
            return cause
        except WakefulError:
            return None
        return ForgeUnavailableError(str(error))
