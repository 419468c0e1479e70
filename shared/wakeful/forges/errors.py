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
_UNNAMED_WAIT_SECONDS = 60
# No forge's window is longer, so a later reset is a misread one.
_LONGEST_WAIT_SECONDS = 24 * 3600


class RefusedError(ForgeError):
    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class ForbiddenError(TokenError):
    """The token is good, but not for this."""


def refusal(response: httpx.Response, said: object, rights: str) -> ForgeError:
    """`said` is the body if that is JSON. `rights` names what a token needs on this forge."""
    status, request = response.status_code, response.request
    host, asked = request.url.netloc.decode(), f"{request.method} {request.url.path}"
    words = one_line(_words(said))[:500].rstrip(".") or response.reason_phrase
    answer = f"{host} answered {status} to {asked}: {words}."
    wait = _wait(response.headers)
    if status == 429 or (status == 403 and (wait is not None or "rate limit" in words.lower())):
        wait = wait or _UNNAMED_WAIT_SECONDS
        return ForgeUnavailableError(f"{host} has a rate limit, which ends in {wait:.0f} s.", wait)
    if status == 401:
        return TokenError(
            f"{answer} The token is wrong, revoked or expired. Set {TOKEN_VARIABLE} to a new one."
        )
    if status >= 500 or status == 408:
        return ForgeUnavailableError(answer, wait)
    # Forges refuse in JSON. Anything else is from a proxy, whose 404 says nothing of an issue.
    if said is None and status != 413:
        return ForgeUnavailableError(f"{answer} That is not the answer of a forge's API.")
    if status == 403:
        if wanted := response.headers.get("x-accepted-github-permissions"):
            answer += f" It asks for {one_line(wanted)}."
        return ForbiddenError(f"{answer} {advice(rights)}")
    return RefusedError(answer, status)


def advice(rights: str) -> str:
    return f"Set {TOKEN_VARIABLE} to a token with {rights}."


def _words(said: object) -> str:
    """The messages in an error's body, which each forge nests in its own way."""
    if isinstance(said, list):
        return "; ".join(filter(None, map(_words, said)))
    if isinstance(said, dict):
        known = [said.get(key) for key in ("message", "errors", "error", "error_description")]
        return _words(known if any(known) else [f"{key} {_words(said[key])}" for key in said])
    return "" if said is None else str(said)


def _wait(headers: httpx.Headers) -> float | None:
    """Seconds until the forge will listen again, by its own clock, which may not be ours."""
    now = _moment(headers.get("date", "")) or time.time()
    after = headers.get("retry-after", "")
    waits = [_number(after)]
    if moment := _moment(after):
        waits.append(moment - now)
    for prefix in ("x-ratelimit", "ratelimit"):
        reset = _number(headers.get(f"{prefix}-reset", ""))
        # GitHub names the hour's end in every answer, also when another limit is the one reached.
        if reset is not None and headers.get(f"{prefix}-remaining", "0") == "0":
            # Forges name a time; proxies that follow the IETF's draft name a span.
            waits.append(reset - now if reset > 1e9 else reset)
    known = [wait for wait in waits if wait is not None]
    return min(max(*known, 1), _LONGEST_WAIT_SECONDS) if known else None


def _number(text: str) -> float | None:
    with suppress(ValueError):
        return number if math.isfinite(number := float(text)) else None
    return None


def _moment(text: str) -> float | None:
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(text).timestamp()
    return None
