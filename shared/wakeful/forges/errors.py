"""The errors of forges, and which of them a response means: wait, fix the token, or give up."""

import math
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime

import httpx

from wakeful.foundation.errors import WakefulError
from wakeful.foundation.text import one_line
from wakeful.settings.forge_address import TOKEN_VARIABLE

# GitHub asks clients to wait at least a minute when a rate limit gives no time.
DEFAULT_WAIT_SECONDS = 60
# No forge's rate limit lasts longer than this, so a longer wait must be a misread header.
_MAX_WAIT_SECONDS = 24 * 3600


class ForgeError(WakefulError):
    """The forge refused a request, and would refuse it again. The message quotes its reason."""


class ForgeUnavailableError(ForgeError):
    """The forge is down or rate limited. If the request was a write, it may have taken effect."""

    def __init__(self, message: str, retry_after_seconds: float | None = None) -> None:
        super().__init__(message)
        self.retry_after_seconds = retry_after_seconds


class TokenError(ForgeError):
    """The token is missing, has expired, or lacks a permission that Wakeful needs."""


class RejectedError(ForgeError):
    """The request itself was refused, with this HTTP status. The token is not at fault."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class ForbiddenError(TokenError):
    """The token is valid, but lacks the permission for this request."""


def error_from_response(response: httpx.Response, body: object, scopes: str) -> ForgeError:
    """Return the exception for a response that is not a success.

    `body` is the parsed JSON, or None if it is not JSON. `scopes` describes, for the user, what a
    token needs on this forge.
    """
    status, request = response.status_code, response.request
    host, route = request.url.netloc.decode(), f"{request.method} {request.url.path}"
    detail = one_line(extract_message(body))[:500].rstrip(".") or response.reason_phrase
    message = f"{host} answered {status} to {route}: {detail}."
    wait = retry_delay(response.headers)
    if status == 429 or (status == 403 and (wait is not None or "rate limit" in detail.lower())):
        wait = wait or DEFAULT_WAIT_SECONDS
        return ForgeUnavailableError(f"{host} is enforcing a rate limit for {wait:.0f} s.", wait)
    if status == 401:
        return TokenError(
            f"{message} The token is wrong, revoked or expired. Set {TOKEN_VARIABLE} to a new one."
        )
    if status >= 500 or status == 408:
        return ForgeUnavailableError(message, wait)
    # A forge's errors are JSON. Others come from a proxy, whose 404 does not mean "deleted".
    if body is None and status != 413:
        return ForgeUnavailableError(f"{message} A proxy may have sent this, not the forge.")
    if status == 403:
        if wanted := response.headers.get("x-accepted-github-permissions"):
            message += f" It asks for {one_line(wanted)}."
        return ForbiddenError(f"{message} {token_advice(scopes)}")
    return RejectedError(message, status)


def token_advice(scopes: str) -> str:
    return f"Set {TOKEN_VARIABLE} to a token with {scopes}."


def extract_message(body: object) -> str:
    """Join the messages in an error's body, which each forge nests in its own way."""
    if isinstance(body, list):
        return "; ".join(filter(None, map(extract_message, body)))
    if isinstance(body, dict):
        keys = ("message", "errorMessages", "errors", "error", "error_description")
        messages = [body.get(key) for key in keys]
        return extract_message(
            messages if any(messages) else [f"{key} {extract_message(body[key])}" for key in body]
        )
    return "" if body is None else str(body)


def retry_delay(headers: httpx.Headers) -> float | None:
    """Return the seconds to wait before the next request, or None if the headers do not say.

    Times are compared with the response's Date header, because the forge's clock may differ from
    ours.
    """
    now = _parse_date(headers.get("date", "")) or time.time()
    after = headers.get("retry-after", "")
    waits = [_parse_number(after)]
    if date := _parse_date(after):
        waits.append(date - now)
    for prefix in ("x-ratelimit", "ratelimit"):
        reset = _parse_number(headers.get(f"{prefix}-reset", ""))
        # GitHub always sends the hourly limit's reset, so use it only if that limit is used up.
        if reset is not None and headers.get(f"{prefix}-remaining", "0") == "0":
            # Forges send a timestamp. Proxies that follow the IETF draft send a number of seconds.
            waits.append(reset - now if reset > 1e9 else reset)
    valid = [wait for wait in waits if wait is not None]
    return min(max(*valid, 1), _MAX_WAIT_SECONDS) if valid else None


def _parse_number(text: str) -> float | None:
    with suppress(ValueError):
        return number if math.isfinite(number := float(text)) else None
    return None


def _parse_date(text: str) -> float | None:
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(text).timestamp()
    return None
