"""Detects which kind of forge a server is, and creates the client for it."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

import httpx

from wakeful.forges import http_client
from wakeful.forges.errors import ForgeUnavailableError, error_from_response
from wakeful.forges.gitea import Gitea
from wakeful.forges.github import GitHub
from wakeful.forges.gitlab import GitLab
from wakeful.forges.protocol import Forge
from wakeful.settings.forge_address import ForgeAddress, ForgeKind

_CLIENTS: dict[ForgeKind, Callable[[ForgeAddress, str], Forge]] = {
    "github": GitHub,
    "gitlab": GitLab,
    "gitea": Gitea,
}
_PUBLIC_HOSTS: dict[str, ForgeKind] = {
    "github.com": "github",
    "gitlab.com": "gitlab",
    "codeberg.org": "gitea",
    "gitea.com": "gitea",
}
_GITHUB_HEADERS = ("x-github-request-id", "x-github-enterprise-version")


def connect(kind: ForgeKind, address: ForgeAddress, token: str) -> Forge:
    """Create the client for a repository. It sends nothing until its first call."""
    return _CLIENTS[kind](address, token)


async def detect(root: str) -> ForgeKind | None:
    """Return the kind of forge at this URL, or None if it is not one that Wakeful knows.

    Well-known hosts need no request. For others, try each forge's version route, without a token.
    """
    url = http_client.parse_url(root)
    if kind := _PUBLIC_HOSTS.get(url.host.removeprefix("www.")):
        return kind
    if url.host.endswith(".ghe.com"):
        return "github"
    error = None
    async with http_client.new_client() as client:
        for route in ("v1/version", "v4/version", "v3/meta"):
            with http_client.wrap_network_errors(url):
                async with asyncio.timeout(http_client.DEADLINE_SECONDS):
                    response = await client.get(f"{root}/api/{route}")
            if kind := _recognise(route, response):
                return kind
            if response.is_server_error or response.status_code == 429:
                error = error_from_response(response, None, "")
    if isinstance(error, ForgeUnavailableError):
        raise error
    return None


def _recognise(route: str, response: httpx.Response) -> ForgeKind | None:
    """Identify a forge by its response. Even a demand to log in differs from forge to forge."""
    fields = {}
    with suppress(ValueError):
        fields = body if isinstance(body := response.json(), dict) else {}
    message = str(fields.get("message"))
    if any(header in response.headers for header in _GITHUB_HEADERS):
        return "github"
    if "x-gitlab-meta" in response.headers:
        return "gitlab"
    if route == "v1/version" and ("version" in fields or "Only signed in user" in message):
        return "gitea"
    if route == "v4/version" and ("revision" in fields or message == "401 Unauthorized"):
        return "gitlab"
    if route == "v3/meta" and "verifiable_password_authentication" in fields:
        return "github"
    return None
