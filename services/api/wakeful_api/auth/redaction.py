"""Hides the secrets in settings from read-only tokens and from all browsers."""

import re
from typing import Any

from litestar import Response
from msgspec.structs import replace

from wakeful.foundation.secrets import UNNAMED_SECRET, redacted
from wakeful.schemas.response_bodies import ProjectView, Report
from wakeful_api.auth.caller import caller

_URL_CREDENTIALS = re.compile(r"(?<=://)[^/\s]+(?=@)")
_SECRET_ASSIGNMENT = re.compile(
    r"""((?:key|token|secret|password)\w{0,30}=|--[\w-]{0,30}(?:key|token|secret|password) +)"""
    r"""(?:"[^"]*"|'[^']*'|\S+)""",
    re.IGNORECASE,
)


def redact_setting(name: str, value: Any) -> Any:
    """Return the value of a setting, with each part that may be secret replaced by "…"."""
    if isinstance(value, list | tuple):
        return [redact_setting(name, item) for item in value]
    if not isinstance(value, str):
        return value
    if name == "notify":
        return f"{value.partition('://')[0]}://…" if "://" in value else "…"
    if name == "env" and "=" in value:
        return f"{value.partition('=')[0]}=…"
    value = redacted(value).replace(UNNAMED_SECRET, "…")
    return _SECRET_ASSIGNMENT.sub(r"\1…", _URL_CREDENTIALS.sub("…", value))


async def redact_response(response: Response[Any]) -> Response[Any]:
    """Redact the settings in a response, if it goes to a read-only token or a browser."""
    viewer = caller.get()
    if viewer.read_only or viewer.session:
        response.content = _redact_body(response.content)
    return response


def _redact_body(body: object) -> object:
    match body:
        case list():
            return [_redact_body(item) for item in body]
        case Report():
            return replace(body, overview=_redact_body(body.overview))
        case ProjectView():
            settings, lasting = (
                {name: redact_setting(name, value) for name, value in stored.items()}
                for stored in (body.settings, body.lasting)
            )
            return replace(body, settings=settings, lasting=lasting)
    return body
