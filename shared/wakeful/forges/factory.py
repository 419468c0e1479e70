"""Which kind of forge stands at an address, and the client for it."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

import httpx

from wakeful.forges import http_client
from wakeful.forges.errors import refusal
from wakeful.forges.gitea import Gitea
from wakeful.forges.github import GitHub
from wakeful.forges.gitlab import GitLab
from wakeful.forges.protocol import Forge, ForgeUnavailableError
from wakeful.settings.forge_address import ForgeAddress, ForgeKind

_CLIENTS: dict[ForgeKind, Callable[[ForgeAddress, str], Forge]] = {
    "github": GitHub,
    "gitlab": GitLab,
    "gitea": Gitea,
}
_KNOWN: dict[str, ForgeKind] = {
    "github.com": "github",
    "gitlab.com": "gitlab",
    "codeberg.org": "gitea",
    "gitea.com": "gitea",
}


def connect(kind: ForgeKind, address: ForgeAddress, token: str) -> Forge:
    """Nothing is sent until the first call."""
    return _CLIENTS[kind](address, token)


async def detect(root: str) -> ForgeKind | None:
    """Ask, with no token, for the routes by which each kind tells its version."""
    url = http_client.parse_url(root)
    if known := _KNOWN.get(url.host.removeprefix("www.")):
        return known
    if url.host.endswith(".ghe.com"):
        return "github"
    away = None
    async with http_client.new_client() as client:
        for route in ("v1/version", "v4/version", "v3/meta"):
            with http_client.reaching(url):
                async with asyncio.timeout(http_client.DEADLINE_SECONDS):
                    response = await client.get(f"{root}/api/{route}")
            if kind := _recognise(route, response):
                return kind
            if response.is_server_error or response.status_code == 429:
                away = refusal(response, None, "")
    if isinstance(away, ForgeUnavailableError):
        raise away
    return None


def _recognise(route: str, response: httpx.Response) -> ForgeKind | None:
    """A forge that wants a login for these routes still refuses in its own way."""
    said = {}
    with suppress(ValueError):
        said = body if isinstance(body := response.json(), dict) else {}
    message = str(said.get("message"))
    if (
        "x-github-request-id" in response.headers
        or "x-github-enterprise-version" in response.headers
    ):
        return "github"
    if "x-gitlab-meta" in response.headers:
        return "gitlab"
    if route == "v1/version" and ("version" in said or "Only signed in user" in message):
        return "gitea"
    if route == "v4/version" and ("revision" in said or message == "401 Unauthorized"):
        return "gitlab"
    if route == "v3/meta" and "verifiable_password_authentication" in said:
        return "github"
    return None
