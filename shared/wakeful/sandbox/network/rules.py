"""Decides which hosts one command may reach, and remembers those that it was refused."""

from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase

from wakeful.foundation.text import listed
from wakeful.settings.hosts import Host, parse_host

_MAX_REFUSED = 50


class HostRules:
    """The hosts that one command may reach."""

    def __init__(self, entries: Iterable[str]) -> None:
        """Read entries that are written as in `allow_hosts`, or are URLs. Ignore any other."""
        self._allowed = [host for text in entries if text != "none" and (host := parse_host(text))]
        self.refused: set[str] = set()

    @property
    def loopback_ports(self) -> list[int]:
        return sorted({host.port for host in self._allowed if host.is_loopback and host.port})

    def allows(self, host: Host) -> bool:
        if host.is_loopback:
            return host.port in self.loopback_ports
        return any(fnmatchcase(host.name, name) for name in self._names_for(host.port))

    def names_exactly(self, host: Host) -> bool:
        """Return whether an entry names the host itself, and not only a pattern that it matches."""
        return self.allows(host) if host.is_loopback else host.name in self._names_for(host.port)

    def refuse(self, host: Host) -> None:
        if len(self.refused) < _MAX_REFUSED:
            self.refused.add(str(Host(host.name) if host.port in (80, 443) else host))

    def _names_for(self, port: int | None) -> list[str]:
        return [host.name for host in self._allowed if host.port in (None, port)]


def explain_refusals(hosts: Collection[str], who: str = "The command") -> str:
    return f"{who} asked for hosts that allow_hosts does not list: {listed(sorted(hosts), 20)}."
