"""Keeps the secrets in settings from read-only tokens, and from every browser."""

import re
from typing import Any

from litestar import Response
from msgspec.structs import replace

from wakeful.schemas.api import ProjectView, Report
from wakeful_api.auth.caller import caller

_IN_URL = re.compile(r"(?<=://)[^/\s]+(?=@)")
_ASSIGNED = re.compile(
    r"""((?:key|token|secret|password)\w{0,30}=|--[\w-]{0,30}(?:key|token|secret|password) +)"""
    r"""(?:"[^"]*"|'[^']*'|\S+)""",
    re.IGNORECASE,
)


def concealed(name: str, value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [concealed(name, item) for item in value]
    if not isinstance(value, str):
        return value
    if name == "notify":
        return f"{value.partition('://')[0]}://…" if "://" in value else "…"
    if name == "env" and "=" in value:
        return f"{value.partition('=')[0]}=…"
    return _ASSIGNED.sub(r"\1…", _IN_URL.sub("…", value))


async def conceal_in_answer(response: Response[Any]) -> Response[Any]:
    asking = caller.get()
    if asking.read_only or asking.session:
        response.content = _without_secrets(response.content)
    return response


def _without_secrets(body: object) -> object:
    match body:
        case list():
            return [_without_secrets(item) for item in body]
        case Report():
            return replace(body, overview=_without_secrets(body.overview))
        case ProjectView():
            settings, lasting = (
                {name: concealed(name, value) for name, value in stored.items()}
                for stored in (body.settings, body.lasting)
            )
            return replace(body, settings=settings, lasting=lasting)
    return body
