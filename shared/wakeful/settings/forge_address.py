"""Work out the address of a project's repository on its forge, and read the forge's token."""

import os
import re
from typing import Literal
from urllib.parse import urlsplit

from msgspec import Struct

from wakeful.foundation.errors import InvalidError

ForgeKind = Literal["github", "gitlab", "gitea"]

TOKEN_VARIABLE = "WAKEFUL_FORGE_TOKEN"

_SCP_LIKE = re.compile(r"(?:[^@/]+@)?([^:/]+):(?!//)(.+)")
_API = re.compile(r"/api/v\d$")


def forge_token() -> str:
    """Return the forge's access token, or an empty string if none is set."""
    return os.environ.get(TOKEN_VARIABLE, "").strip()


class ForgeAddress(Struct, frozen=True):
    root: str
    """The forge's front page, such as https://github.com, with no slash at the end."""
    repository: str
    """The repository's path, such as owner/name. With GitLab's subgroups it has more parts."""

    @property
    def remote(self) -> str:
        return f"{self.root}/{self.repository}.git"

    @classmethod
    def of(cls, remote: str, forge_url: str | None = None) -> "ForgeAddress":
        """Build the address from any form of git URL, dropping any login in it.

        `forge_url` overrides the root. It may also be the forge's API URL or the repository's page.
        """
        short = _SCP_LIKE.fullmatch(remote)
        try:
            url = urlsplit(f"ssh://{short[1]}/{short[2]}" if short else remote)
            host = url.hostname
        except ValueError:
            host = None
        if not host:
            raise InvalidError(f"{remote} is not on a forge. Name the repository with --repo URL.")
        path = url.path.strip("/").removesuffix(".git")
        on_web = url.scheme in ("http", "https")
        root = f"{url.scheme}://{url.netloc.rpartition('@')[2]}" if on_web else f"https://{host}"
        if forge_url:
            root = _API.sub("", forge_url.rstrip("/").removesuffix(".git"))
            root = root.replace("://api.github.com", "://github.com")
            root = root.removesuffix(f"/{path}")
            path = path.removeprefix(f"{urlsplit(root).path.strip('/')}/")
        if "/" not in path:
            raise InvalidError(f"{root}/{path} names no repository, as {root}/OWNER/NAME would.")
        return cls(root, path)
