"""Takes credentials out of text that is bound for a log."""

import re
from collections.abc import Mapping
from urllib.parse import unquote

HIDDEN = "***"

_SECRET_NAME = r"token|secret|passw(?:or)?d|credential|(?:api|access|private)[_-]?key|_key\b"
_SHORTEST = 6
"""Hiding a shorter value would hide ordinary words and numbers."""
_URL = re.compile(r"""\b([a-z][a-z0-9+.-]{0,31})://([^\s"<>]*[^\s"'<>,.;:)\]])""", re.IGNORECASE)
_LOGIN = re.compile(r"://(?:[^:/@\s]*:)?([^/\s]+)@")
_WITH_HOSTS = ("http", "https", "ssh", "git", "postgres", "postgresql", "nats", "tls", "ws", "wss")
_HOST = re.compile(r"(?:[^/?#]*@)?((?:[\w.-]+|\[[0-9a-fA-F:]+\])(?::\d+)?)(?:$|(?=[/?#]))")
_LABELLED = re.compile(
    rf"""((?:{_SECRET_NAME})\w{{0,32}}(?:=|["']:\s)b?["']?
        |(?:authorization|cookie|x-api-key|private-token)["']?[:,=]\s*b?["']?(?:\w+\x20)?
        |\bbearer\x20)[^\s"']+""",
    re.IGNORECASE | re.VERBOSE,
)
_KNOWN_SHAPES = re.compile(
    r"\b(?:(?:sk-|gh[opsur]_|github_pat_|glpat-|xox[abp]-|AIza)[\w-]{16,}|wakeful_[\w-]{43,})"
)


class Redactor:
    def __init__(self) -> None:
        self._values: list[str] = []

    def learn(self, variables: Mapping[str, str]) -> None:
        """Hide the secrets among these variables wherever they stand. None is ever forgotten."""
        found = set(self._values)
        for name, value in variables.items():
            if re.search(_SECRET_NAME, name, re.IGNORECASE):
                found.add(value.strip())
            for password in _LOGIN.findall(value):
                found |= {password, unquote(password)}
        kept = [value for value in found if len(value) >= _SHORTEST]
        self._values = sorted(kept, key=len, reverse=True)

    def __call__(self, text: str) -> str:
        for value in self._values:
            text = text.replace(value, HIDDEN)
        text = _URL.sub(_host_alone, text)
        return _KNOWN_SHAPES.sub(HIDDEN, _LABELLED.sub(rf"\1{HIDDEN}", text))


def _host_alone(url: re.Match[str]) -> str:
    """A webhook's secret is its path, and most of Apprise's URLs have one for a host."""
    scheme, rest = url.groups()
    host = _HOST.match(rest) if scheme.lower() in _WITH_HOSTS else None
    if not host:
        return f"{scheme}://{HIDDEN}"
    return f"{scheme}://{host[1]}" + (f"/{HIDDEN}" if rest[host.end() :].strip("/") else "")
