"""Reads the entries of `allow_hosts`: names, patterns, and either of those with a port."""

import re
from ipaddress import ip_address
from urllib.parse import urlsplit

from msgspec import Struct

from wakeful.settings.values import texts

_ENTRY = re.compile(
    r"(?:([a-z0-9_*][a-z0-9_*.-]{0,252}?)\.?|\[([0-9a-f:.]{2,45})\])(?::(\d{1,5}))?", re.A
)
_MAX_ENTRIES = 1000


class Host(Struct, frozen=True):
    name: str
    """A name or an address in lower case, or a pattern in which * stands for any text."""
    port: int | None = None

    def __str__(self) -> str:
        name = f"[{self.name}]" if ":" in self.name else self.name
        return f"{name}:{self.port}" if self.port else name

    @property
    def is_loopback(self) -> bool:
        try:
            return self.name == "localhost" or ip_address(self.name).is_loopback
        except ValueError:
            return False


def parse_host(text: str) -> Host | None:
    """Return the host that an entry or a URL names, or None if it is neither."""
    try:
        url = urlsplit(text.strip().lower())
        if url.scheme in ("http", "https") and url.netloc:
            port = "" if url.port else ":443" if url.scheme == "https" else ":80"
            text = url.netloc.rpartition("@")[2] + port
    except ValueError:
        return None
    found = _ENTRY.fullmatch(text.strip().lower())
    if not found or (found[3] and not 0 < int(found[3]) < 2**16):
        return None
    return Host(found[1] or found[2], int(found[3]) if found[3] else None)


def read_hosts(value: object) -> list[str]:
    """Read the setting. A URL stands for its host and port, and "none" for no host at all."""
    entries = [entry for item in texts(value) for entry in item.replace(",", " ").split()]
    if len(entries) > _MAX_ENTRIES:
        raise ValueError(f"a list of at most {_MAX_ENTRIES:,} hosts")
    hosts = [host for entry in entries if (host := parse_host(entry))]
    if len(hosts) != len(entries) or (value and not hosts):
        raise ValueError('a list such as example.com, *.example.com, localhost:5432, or "none"')
    if any(host.is_loopback and not host.port for host in hosts):
        raise ValueError("a list in which this machine has a port, as in localhost:5432")
    return list(map(str, hosts))
