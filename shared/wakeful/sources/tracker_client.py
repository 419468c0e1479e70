"""The HTTP client for Linear and Jira.

It follows no redirect, so a token goes only to the address that the user gave. It also removes the
token from whatever comes back.
"""

import asyncio
import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import httpx
import msgspec

from wakeful.forges import ForgeError, ForgeUnavailableError, TokenError, http_client
from wakeful.forges.errors import DEFAULT_WAIT_SECONDS, RejectedError, extract_message, retry_delay
from wakeful.foundation.errors import InvalidError
from wakeful.foundation.text import one_line, storable
from wakeful.settings.trackers import read_variable

T = TypeVar("T")

_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def read_credential(variable: str, meaning: str) -> str:
    """Return the variable's value, or raise TokenError if it could not go in a header."""
    value = read_variable(variable)
    if not (value and all("!" <= character <= "~" for character in value)):
        problem = "contains invalid characters" if value else "is not set"
        raise TokenError(f"{variable} {problem}. Set it to {meaning}, and run again.")
    return value


def read_url(variable: str, example: str, default: str = "") -> httpx.URL:
    """Return the address in the variable. Plain HTTP would show the token to the network."""
    text = read_variable(variable) or default
    with suppress(httpx.InvalidURL):
        url = httpx.URL(text if "://" in text else f"https://{text}")
        is_private = url.scheme == "https" or (url.scheme == "http" and url.host in _LOOPBACK)
        if url.host and is_private and not url.userinfo:
            return url
    raise InvalidError(f"Set {variable} to an https address with no login, such as {example}.")


class TrackerClient:
    """Makes requests to one tracker.

    `find_error` recognises the errors that the tracker does not report by their HTTP status.
    """

    def __init__(
        self,
        name: str,
        *,
        authorization: str,
        secrets: Sequence[str],
        advice: str,
        find_error: Callable[[httpx.Response, Any], ForgeError | None],
    ) -> None:
        self._name, self._secrets, self._advice = name, secrets, advice
        self._headers = {"Accept": "application/json", "Authorization": authorization}
        self._find_error = find_error
        self._http = http_client.new_client()

    async def send(
        self, shape: type[T], method: str, url: httpx.URL, body: Mapping[str, object] | None = None
    ) -> T:
        """Make a request, and convert its JSON response to `shape`."""
        with http_client.wrap_network_errors(url):
            async with asyncio.timeout(http_client.DEADLINE_SECONDS):
                response = await self._http.request(method, url, headers=self._headers, json=body)
        text, parsed = response.text, None
        for secret in self._secrets:
            text = text.replace(secret, "***") if len(secret) >= 8 else text
        with suppress(ValueError):
            parsed = json.loads(text)
        if error := self._find_error(response, parsed) or self._http_error(response, parsed):
            raise error
        return self.convert(parsed, shape)

    def convert(self, body: object, shape: type[T]) -> T:
        try:
            return msgspec.convert(body, shape)
        except msgspec.ValidationError as error:
            raise ForgeUnavailableError(
                f"{self._name} sent an unexpected response ({error}). A proxy may be in the way, "
                "or the address may be wrong."
            ) from None

    def token_refused(self) -> TokenError:
        return TokenError(
            f"{self._name} refuses the token. It is wrong, revoked or expired. {self._advice}"
        )

    def rate_limited(self, seconds: float | None) -> ForgeUnavailableError:
        wait = seconds or DEFAULT_WAIT_SECONDS
        return ForgeUnavailableError(
            f"{self._name} is enforcing a rate limit for {wait:.0f} s.", wait
        )

    async def close(self) -> None:
        await self._http.aclose()

    def _http_error(self, response: httpx.Response, body: object) -> ForgeError | None:
        status, wait = response.status_code, retry_delay(response.headers)
        if status == 401:
            return self.token_refused()
        if status == 429:
            return self.rate_limited(wait)
        if status == 204 or (response.is_success and body is not None):
            return None
        detail = one_line(storable(extract_message(body)))[:500].rstrip(".")
        message = f"{self._name} answered {status}: {detail or response.reason_phrase}."
        if body is None and status < 500:
            # The trackers answer in JSON. A proxy's 404 does not mean that an issue is deleted.
            return ForgeUnavailableError(f"{message} Check the address, and any proxy.")
        if status >= 500 or status in (408, 409):
            return ForgeUnavailableError(message, wait)
        return RejectedError(message, status)
