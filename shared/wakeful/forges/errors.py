"""What an answer other than success means: wait, mend the token, or give up."""

import math
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime

import httpx

from wakeful.forges.protocol import ForgeError, ForgeUnavailableError, TokenError
from wakeful.foundation.text import one_line
from wakeful.settings.forge_address import TOKEN_VARIABLE

# GitHub asks for at least a minute when a limit names no time.
_DEFAULT_WAIT_SECONDS = 60
# No forge's window is longer, so a later reset is a misread one.
_MAX_WAIT_SECONDS = 24 * 3600


class RejectedError(ForgeError):
    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class ForbiddenError(TokenError):
    """The token is good, but not for this."""


def error_from_response(response: httpx.Response, body: object, scopes: str) -> ForgeError:
    """`said` is the body if that is JSON. `rights` names what a token needs on this forge."""
    status, request = response.status_code, response.request
    host, route = request.url.netloc.decode(), f"{request.method} {request.url.path}"
    detail = one_line(_extract_message(body))[:500].rstrip(".") or response.reason_phrase
    message = f"{host} answered {status} to {route}: {detail}."
    wait = _retry_delay(response.headers)
    if status == 429 or (status == 403 and (wait is not None or "rate limit" in detail.lower())):
        wait = wait or _DEFAULT_WAIT_SECONDS
        return ForgeUnavailableError(f"{host} has a rate limit, which ends in {wait:.0f} s.", wait)
    if status == 401:
        return TokenError(
            f"{message} The token is wrong, revoked or expired. Set {TOKEN_VARIABLE} to a new one."
        )
    if status >= 500 or status == 408:
        return ForgeUnavailableError(message, wait)
    # Forges refuse in JSON. Anything else is from a proxy, whose 404 says nothing of an issue.
    if body is None and status != 413:
        return ForgeUnavailableError(f"{message} That is not the answer of a forge's API.")
    if status == 403:
        if wanted := response.headers.get("x-accepted-github-permissions"):
            message += f" It asks for {one_line(wanted)}."
        return ForbiddenError(f"{message} {advice(scopes)}")
    return RejectedError(message, status)


def advice(scopes: str) -> str:
    return f"Set {TOKEN_VARIABLE} to a token with {scopes}."


def _extract_message(body: object) -> str:
    """The messages in an error's body, which each forge nests in its own way."""
    if isinstance(body, list):
        return "; ".join(filter(None, map(_extract_message, body)))
    if isinstance(body, dict):
        messages = [body.get(key) for key in ("message", "errors", "error", "error_description")]
        return _extract_message(
            messages if any(messages) else [f"{key} {_extract_message(body[key])}" for key in body]
        )
    return "" if body is None else str(body)


def _retry_delay(headers: httpx.Headers) -> float | None:
    """Seconds until the forge will listen again, by its own clock, which may not be ours."""
    now = _parse_date(headers.get("date", "")) or time.time()
    after = headers.get("retry-after", "")
    waits = [_parse_number(after)]
    if date := _parse_date(after):
        waits.append(date - now)
    for prefix in ("x-ratelimit", "ratelimit"):
        reset = _parse_number(headers.get(f"{prefix}-reset", ""))
        # GitHub names the hour's end in every answer, also when another limit is the one reached.
        if reset is not None and headers.get(f"{prefix}-remaining", "0") == "0":
            # Forges name a time; proxies that follow the IETF's draft name a span.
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
