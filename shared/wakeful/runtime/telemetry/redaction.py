"""Removes credentials from text before it is logged."""

import re
from collections.abc import Mapping
from urllib.parse import unquote

from wakeful.foundation.secrets import known_secrets

HIDDEN = "***"

_SECRET_NAME = r"token|secret|passw(?:or)?d|credential|(?:api|access|private)[_-]?key|_key\b"
_MIN_SECRET_LENGTH = 6
"""Hiding a shorter value would hide ordinary words and numbers."""
_URL = re.compile(r"""\b([a-z][a-z0-9+.-]{0,31})://([^\s"<>]*[^\s"'<>,.;:)\]])""", re.IGNORECASE)
_URL_PASSWORD = re.compile(r"://(?:[^:/@\s]*:)?([^/\s]+)@")
_SCHEMES = ("http", "https", "ssh", "git", "postgres", "postgresql", "nats", "tls", "ws", "wss")
"""The URL schemes in which the host really is a host, and so is safe to log."""
_HOST = re.compile(r"(?:[^/?#]*@)?((?:[\w.-]+|\[[0-9a-fA-F:]+\])(?::\d+)?)(?:$|(?=[/?#]))")
_LABELLED_SECRET = re.compile(
    rf"""((?:{_SECRET_NAME})\w{{0,32}}(?:=|["']:\s)b?["']?
        |(?:authorization|cookie|x-api-key|private-token)["']?[:,=]\s*b?["']?(?:\w+\x20)?
        |\bbearer\x20)[^\s"']+""",
    re.IGNORECASE | re.VERBOSE,
)
_TOKEN_FORMATS = re.compile(
    r"\b(?:(?:sk-|gh[opsur]_|github_pat_|glpat-|xox[abp]-|AIza)[\w-]{16,}|wakeful_[\w-]{43,})"
)


class Redactor:
    """Hides the secrets that it has been given, and any text that looks like a secret."""

    def __init__(self) -> None:
        self._values: list[str] = []

    def add_secrets(self, variables: Mapping[str, str]) -> None:
        """Hide the secrets among these variables from now on. Earlier secrets stay hidden too."""
        secrets = set(self._values)
        for name, value in variables.items():
            if re.search(_SECRET_NAME, name, re.IGNORECASE):
                secrets.add(value.strip())
            for password in _URL_PASSWORD.findall(value):
                secrets |= {password, unquote(password)}
        kept = [value for value in secrets if len(value) >= _MIN_SECRET_LENGTH]
        self._values = sorted(kept, key=len, reverse=True)

    def __call__(self, text: str) -> str:
        text = known_secrets.hide(text)
        for value in self._values:
            text = text.replace(value, HIDDEN)
        text = _URL.sub(_keep_only_host, text)
        return _TOKEN_FORMATS.sub(HIDDEN, _LABELLED_SECRET.sub(rf"\1{HIDDEN}", text))


def _keep_only_host(url: re.Match[str]) -> str:
    """Return the URL with at most its scheme and host.

    A webhook's secret is its path, and most Apprise URLs have a secret in place of the host.
    """
    scheme, rest = url.groups()
    host = _HOST.match(rest) if scheme.lower() in _SCHEMES else None
    if not host:
        return f"{scheme}://{HIDDEN}"
    return f"{scheme}://{host[1]}" + (f"/{HIDDEN}" if rest[host.end() :].strip("/") else "")
