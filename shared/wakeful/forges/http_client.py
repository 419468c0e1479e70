"""The HTTP client that all forges use.

It sends the token only to the forge, removes the token from whatever comes back, follows
pagination, and makes repeated requests conditional.
"""

import asyncio
import base64
import functools
import json
import re
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any, TypeVar

import httpx
import msgspec

from wakeful.forges.errors import (
    ForbiddenError,
    ForgeError,
    ForgeUnavailableError,
    RejectedError,
    TokenError,
    error_from_response,
    token_advice,
)
from wakeful.forges.etag_cache import CachedResponse, EtagCache
from wakeful.foundation.text import one_line, plain
from wakeful.settings.forge_address import TOKEN_VARIABLE, ForgeAddress

T = TypeVar("T")

PAGE_SIZE = 100
# This covers a whole request, because a server that trickles bytes never trips a read timeout.
DEADLINE_SECONDS = 60.0
_MAX_REDIRECTS = 5
_LOG_BYTES = 256 * 1024

# Loading the certificates blocks the event loop, so all clients share one SSL context.
_ssl_context = functools.cache(httpx.create_ssl_context)


def new_client() -> httpx.AsyncClient:
    return httpx.AsyncClient(verify=_ssl_context(), timeout=None, headers={"User-Agent": "wakeful"})


def parse_url(text: str) -> httpx.URL:
    try:
        return httpx.URL(text)
    except httpx.InvalidURL as error:
        raise ForgeError(f"Invalid URL {one_line(text)}: {error}. Check forge_url.") from None


@contextmanager
def wrap_network_errors(url: httpx.URL) -> Iterator[None]:
    """Raise ForgeUnavailableError in place of a network error or a timeout."""
    try:
        yield
    except (httpx.RequestError, httpx.InvalidURL, TimeoutError) as error:
        # Quote only connection errors. Others can quote the request, which contains the token.
        detail = one_line(str(error)) if isinstance(error, httpx.ConnectError) else ""
        reason = detail.rstrip(".") or type(error).__name__
        raise ForgeUnavailableError(f"{url.netloc.decode()} cannot be reached: {reason}.") from None


class ForgeHttpClient:
    """Makes API requests about one repository.

    `base` is the API's URL, and `repo_path` is the repository's path within it. The methods take a
    path that is already URL-quoted. It is relative to `repo_path`, or to `base` if it starts with
    "~". They convert the JSON response to the type `shape`.
    """

    def __init__(
        self,
        address: ForgeAddress,
        token: str,
        *,
        base: str,
        repo_path: str,
        scopes: str,
        headers: Mapping[str, str] | None = None,
        size_parameter: str = "per_page",
    ) -> None:
        self.advice = token_advice(scopes)
        self.repo_path = repo_path
        self._address, self._base, self._scopes = address, base, scopes
        self._token = token.strip()
        self._headers = {"Accept": "application/json", **(headers or {})}
        self._size_parameter = size_parameter
        self._cache = EtagCache()
        self._client: httpx.AsyncClient | None = None

    async def get(self, shape: type[T], path: str, **query: str | int) -> T:
        cached = await self._get_cached(self._url(path, query))
        return self._convert(self._parse(cached.text), shape)

    async def find(self, shape: type[T], path: str) -> T | None:
        """Like `get`, but return None if the resource does not exist."""
        try:
            return await self.get(shape, path)
        except RejectedError as error:
            if error.status in (404, 410):
                return None
            raise

    async def pages(
        self, shape: type[T], path: str, key: str | None = None, /, **query: str | int
    ) -> AsyncIterator[list[T]]:
        """Yield each page of a list. Give `key` if the route wraps the list in an object."""
        url = self._url(path, {**query, self._size_parameter: PAGE_SIZE})
        count, visited = 0, set()
        while url not in visited:
            visited.add(url)
            cached = await self._get_cached(url)
            body = self._parse(cached.text)
            if key:
                body = self._convert(body, dict[str, Any]).get(key)
            page = self._convert(body, list[Any])
            count += len(page)
            if not cached.next_query and len(page) >= PAGE_SIZE:
                # Don't cache a full last page: its ETag stays the same when a new page follows it.
                self._cache.remove(str(url))
            # Gitea puts null in a list for an item that it cannot load.
            yield [self._convert(item, shape) for item in page if item is not None]
            if cached.next_query:
                url = url.copy_with(query=cached.next_query)
            elif page and count < (cached.total or 0):
                # Some of Gitea's lists have a count and no links.
                url = url.copy_set_param("page", len(visited) + 1)
            else:
                return
        raise ForgeUnavailableError(f"The pages of {url.path} link to each other in a loop.")

    async def all(
        self, shape: type[T], path: str, key: str | None = None, /, **query: str | int
    ) -> list[T]:
        """Return the items of all pages of a list."""
        return [item async for page in self.pages(shape, path, key, **query) for item in page]

    async def write(self, shape: type[T], method: str, path: str, /, **fields: str) -> T:
        async with self._request(method, self._url(path), body=fields) as response:
            return self._convert(self._parse(await self._read_body(response)), shape)

    async def log(self, path: str) -> str:
        """Return the end of a job's log, or "" if it is not available.

        The forge may redirect to another host that stores the log. The token is not sent there.
        """
        try:
            async with self._request("GET", self._url(path), {"Accept": "*/*"}) as response:
                if response.next_request is None:
                    if not response.is_success:
                        await self._read_body(response)
                    return await self._read_log_tail(response)
                storage_url = response.next_request.url
        except (RejectedError, ForbiddenError):
            return ""
        # A firewall may block that host permanently. Report the failed job without its log.
        with suppress(ForgeUnavailableError), wrap_network_errors(storage_url):
            async with (
                asyncio.timeout(DEADLINE_SECONDS),
                self._http().stream("GET", storage_url, follow_redirects=True) as response,
            ):
                return await self._read_log_tail(response) if response.is_success else ""
        return ""

    async def verify_push(self) -> None:
        """Raise TokenError unless the token may push.

        This makes the first request of `git push`, because the APIs report the permissions of an
        account but not those of a token.
        """
        url = httpx.URL(f"{self._address.remote}/info/refs?service=git-receive-pack")
        login = {"Authorization": f"Basic {self._basic_auth()}", "Accept": "*/*"}
        async with self._request("GET", url, login) as response:
            if response.status_code in (401, 403, 404):
                raise TokenError(f"The token may not push to {self._address.remote}. {self.advice}")
            if not response.is_success:
                await self._read_body(response)
            if "git-receive-pack" not in response.headers.get("content-type", ""):
                raise self._not_a_forge()

    async def close(self) -> None:
        if client := self._client:
            self._client = None
            await client.aclose()

    def _http(self) -> httpx.AsyncClient:
        self._client = self._client or new_client()
        return self._client

    def _url(self, path: str, query: Mapping[str, str | int] | None = None) -> httpx.URL:
        path = path[1:] if path.startswith("~") else self.repo_path + path
        return parse_url(self._base + path).copy_merge_params(query or {})

    def _basic_auth(self) -> str:
        return base64.b64encode(f"x-access-token:{self._token}".encode(errors="replace")).decode()

    async def _get_cached(self, url: httpx.URL) -> CachedResponse:
        cached = self._cache.get(str(url))
        condition = {"If-None-Match": cached.etag} if cached else {}
        async with self._request("GET", url, condition) as response:
            if not cached or response.status_code != 304:
                link = response.links.get("next", {}).get("url")
                total = response.headers.get("x-total-count", "")
                cached = CachedResponse(
                    await self._read_body(response),
                    response.headers.get("etag", ""),
                    # Only the query counts: behind a proxy, links often name the wrong host.
                    httpx.URL(link).query if link else None,
                    int(total) if total.isdecimal() else None,
                )
        if cached.etag:
            self._cache.put(str(url), cached)
        return cached

    @asynccontextmanager
    async def _request(
        self,
        method: str,
        url: httpx.URL,
        headers: Mapping[str, str] | None = None,
        body: Mapping[str, str] | None = None,
    ) -> AsyncIterator[httpx.Response]:
        """Send a request with the token, and yield the streaming response.

        It follows redirects, as for a renamed repository, but never to another host, port or
        scheme.
        """
        if not re.fullmatch(r"[!-~]+", self._token):
            problem = "contains invalid characters" if self._token else "is not set"
            raise TokenError(f"{TOKEN_VARIABLE} {problem}. {self.advice}")
        all_headers = {**self._headers, "Authorization": f"Bearer {self._token}", **(headers or {})}
        with wrap_network_errors(url):
            async with asyncio.timeout(DEADLINE_SECONDS):
                for _ in range(_MAX_REDIRECTS):
                    async with self._http().stream(
                        method, url, headers=all_headers, json=body
                    ) as response:
                        moved = response.next_request.url if response.next_request else None
                        # Don't repeat a write after a 302 or 303, because it may have happened.
                        can_repeat = method == "GET" or response.status_code in (301, 307, 308)
                        if not (moved and can_repeat and _origin(moved) == _origin(url)):
                            yield response
                            return
                    url = moved
        raise ForgeUnavailableError(f"{_origin(url)} redirects too many times.")

    async def _read_body(self, response: httpx.Response) -> str:
        """Return the body of a successful response, or raise the matching ForgeError."""
        text = self._redact((await response.aread()).decode(errors="replace"))
        if response.is_success:
            return text
        if response.next_request:
            target = self._redact(_origin(response.next_request.url))
            message = f"{_origin(response.url)} redirects to {target}. The token is not sent there."
            if response.status_code in (301, 308):
                raise ForgeError(f"{message} If the forge has moved, set forge_url.")
            raise ForgeUnavailableError(message)
        body = None
        with suppress(ValueError):
            body = json.loads(text)
        error = error_from_response(response, body, self._scopes)
        error.args = (self._redact(str(error)),)
        if isinstance(error, RejectedError) and error.status == 404:
            await self._verify_visible()
        raise error

    async def _verify_visible(self) -> None:
        """Raise TokenError if the token cannot see the repository at all.

        A token that has lost access to a private repository gets 404 for everything. Without this
        check, all the pull requests would look deleted.
        """
        async with self._request("GET", self._url("")) as response:
            if response.status_code == 404:
                raise TokenError(
                    f"{self._address.root} has no repository {self._address.repository} that the "
                    f"token may see. Check the name. {self.advice}"
                )
            await self._read_body(response)

    async def _read_log_tail(self, response: httpx.Response) -> str:
        if "html" in response.headers.get("content-type", ""):
            raise self._not_a_forge()
        end, cut = b"", False
        async for chunk in response.aiter_bytes():
            cut = cut or len(end) + len(chunk) > _LOG_BYTES
            end = (end + chunk)[-_LOG_BYTES:]
        # Drop a token's length more: if the cut split the token, the rest would not be redacted.
        text = end[len(self._basic_auth()) if cut else 0 :].decode(errors="replace")
        return self._redact(plain(re.sub(r"\r\n?", "\n", text)))

    def _redact(self, text: str) -> str:
        """Hide the token, unless it is so short that it would match ordinary words."""
        if len(self._token) < 8:
            return text
        return text.replace(self._basic_auth(), "***").replace(self._token, "***")

    def _parse(self, text: str) -> object:
        try:
            return json.loads(text)
        except ValueError:
            raise self._not_a_forge() from None

    def _convert(self, body: object, shape: type[T]) -> T:
        try:
            return msgspec.convert(body, shape)
        except msgspec.ValidationError as error:
            raise self._not_a_forge(f" ({error})") from None

    def _not_a_forge(self, detail: str = "") -> ForgeUnavailableError:
        return ForgeUnavailableError(
            f"{self._address.root} sent an unexpected response{detail}. A proxy may be in the "
            "way, or the setting forge or forge_url may be wrong."
        )


def _origin(url: httpx.URL) -> str:
    return f"{url.scheme}://{url.netloc.decode()}"
