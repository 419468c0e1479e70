"""Makes text from coders, tests and people safe to store and to show."""

import hashlib
import re
from collections.abc import Collection
from itertools import islice

_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))")
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_QUOTED_LENGTH = 100


def storable(text: str) -> str:
    """Replace what Postgres refuses in `text` and `jsonb`: NUL and lone surrogates."""
    return _UNSTORABLE.sub("\ufffd", text)


def is_storable(text: str) -> bool:
    return "\0" not in text if text.isascii() else not _UNSTORABLE.search(text)


def plain(text: str) -> str:
    """Drop what could steer a terminal. Tabs and line feeds stay."""
    return _CONTROLS.sub("", _ESCAPES.sub("", text))


def as_seen(text: str) -> str:
    """Text as its writer saw it, whichever editor saved it or web page it was pasted from."""
    return plain(text.replace("\r\n", "\n").replace("\r", "\n").replace("\N{NO-BREAK SPACE}", " "))


def one_line(text: str) -> str:
    return " ".join(plain(text).split())


def quote(text: str) -> str:
    """Text that failed a rule, made short and harmless for a terminal."""
    shown = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text[:_QUOTED_LENGTH])
    return f'"{shown}…"' if len(text) > _QUOTED_LENGTH else f'"{shown}"'


def without_login(text: str) -> str:
    return re.sub(r"(?<=://)[^/]*@", "…@", text)


def tail(text: str, characters: int = 2000) -> str:
    """The end of some output, fit to be quoted in a reason or a finding."""
    end = plain(text[-characters:]).strip()
    return f"…{end}" if len(text) > characters else end


def token(name: str) -> str:
    """A name as a NATS subject token, folder or branch. Different names give different tokens."""
    if re.fullmatch(r"[a-z0-9_][a-z0-9_-]{0,63}", name):
        return name
    readable = re.sub(r"[^a-z0-9_]+", "-", name.lower())[:48].strip("-")
    return f"{readable}-{hashlib.sha256(name.encode()).hexdigest()[:8]}".lstrip("-")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Collection[str], most: int = 10) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(islice(names, most)) + more


def dollars(micros: int) -> str:
    whole_cents = micros % 10_000 == 0 or micros >= 100_000
    return f"${micros / 1_000_000:,.{2 if whole_cents else 4}f}"


def duration(seconds: float) -> str:
    for unit, size in (("h", 3600), ("m", 60)):
        if seconds >= size and seconds % size == 0:
            return f"{seconds / size:g}{unit}"
    return f"{seconds:g}s"
