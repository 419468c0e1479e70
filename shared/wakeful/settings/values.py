"""Convert a setting's value between what a person writes and the form that is stored.

A reader takes a value from a flag, TOML or JSON and returns the stored form, which it also accepts
as input. For a bad value it raises ValueError with a phrase that completes "NAME must be ...".
`format_value` converts the other way.
"""

import re
from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import Decimal
from pathlib import PurePosixPath

from wakeful.foundation.text import duration, is_storable

UNLIMITED = "unlimited"
Value = str | int | float | bool | list[str]
Reader = Callable[[object], Value]

_YES, _NO = ("true", "yes", "on"), ("false", "no", "off")
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_PART = r"(\d+(?:\.\d+)?) ?(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?) ?"


def text(value: object) -> str:
    if not isinstance(value, str) or not value.strip() or not is_storable(value):
        raise ValueError("some text")
    return value.strip()


def command(value: object) -> str:
    try:
        stripped = text(value)
    except ValueError:
        raise ValueError('a command, or "none"') from None
    return "none" if stripped.lower() == "none" else stripped


def texts(value: object) -> list[str]:
    try:
        return [text(item) for item in (value if isinstance(value, list | tuple) else [value])]
    except ValueError:
        raise ValueError("a list of texts") from None


def commands(value: object) -> list[str]:
    """Read a list of commands, in which "none" may stand only alone."""
    listed = [command(item) for item in texts(value)]
    if "none" in listed and len(listed) > 1:
        raise ValueError('a list of commands, or "none" alone')
    return listed


def subfolder(value: object) -> str:
    """Read a folder's path from the repository's root, which itself is "."."""
    path = PurePosixPath(text(value))
    if path.is_absolute() or ".." in path.parts or not str(path).isprintable():
        raise ValueError("a folder's path from the repository's root, such as services/api")
    return str(path)


def identity(value: object) -> str:
    parts = re.fullmatch(r"([^<>]*[^<>\s]) *<([^<>\s]+@[^<>\s]+)>", str(value).strip())
    if not parts or not parts[0].isprintable():
        raise ValueError('a name and an address, such as "Night Bot <bot@example.com>"')
    return f"{parts[1]} <{parts[2]}>"


def patterns(value: object) -> list[str]:
    """Read a list of path patterns.

    A comma is refused, because two patterns in one item would match nothing and protect nothing.
    """
    if any("," in pattern for pattern in texts(value)):
        raise ValueError("a list of paths or patterns, with no comma inside any of them")
    return texts(value)


def variables(value: object) -> list[str]:
    if not all(re.match(r"[^\s,$=]+\s*(=|$)", item) for item in texts(value)):
        raise ValueError("a list in which each item is one NAME, PREFIX_* or NAME=value")
    return texts(value)


def query(value: object) -> str:
    """Read what selects issues. It is stored in an index, which limits its length."""
    if not isinstance(value, str) or not value.strip() or len(text(value).encode()) > 2000:
        raise ValueError("a label or a query of at most 2,000 bytes")
    return text(value)


def accounts(value: object) -> list[str]:
    names = [name.strip() for item in texts(value) for name in item.split(",") if name.strip()]
    if any(re.search(r"\s|^@", name) for name in names):
        raise ValueError("a list of email addresses or account ids")
    return names


def statuses(value: object) -> list[str]:
    pairs = [re.fullmatch(r"(?i)(started|review|done)\s*=\s*(.+)", item) for item in texts(value)]
    if not all(pairs):
        raise ValueError("a list in which each item is started=NAME, review=NAME or done=NAME")
    return [f"{pair[1].lower()}={pair[2]}" for pair in pairs if pair]


def reviewer(*words: str) -> Reader:
    """Return a reader for "off", one of `words` in any letter case, or the name of a model."""

    def read(value: object) -> str:
        if _normalize(value) in (*_NO, "none"):
            return "off"
        if _normalize(value) in _YES:
            raise ValueError("off, coder, model, or the name of a coder or a model")
        return _normalize(value) if _normalize(value) in words else text(value)

    return read


def choice(*options: str) -> Reader:
    def read(value: object) -> str:
        if _normalize(value) not in options:
            raise ValueError(f"one of {', '.join(options)}")
        return _normalize(value)

    return read


def boolean(value: object) -> bool:
    if _normalize(value) not in (*_YES, *_NO):
        raise ValueError("true or false")
    return _normalize(value) in _YES


def count(least: int, most: int) -> Reader:
    def read(value: object) -> int:
        digits = _normalize(value)
        if not re.fullmatch(r"\d{1,18}", digits) or not least <= int(digits) <= most:
            raise ValueError(f"a whole number from {least} to {most:,}")
        return int(digits)

    return read


def limit(bounded: Reader) -> Reader:
    """Return a reader that accepts "unlimited", as well as whatever `bounded` accepts."""

    def read(value: object) -> Value:
        try:
            return UNLIMITED if _normalize(value) == UNLIMITED else bounded(value)
        except ValueError as expected:
            raise ValueError(f'{expected}, or "{UNLIMITED}"') from None

    return read


def micros_of_dollars(value: object) -> int:
    amount = re.fullmatch(r"\$? ?(\d{1,9}(?:\.\d*)?|\.\d+)", _normalize(value))
    if not amount:
        raise ValueError("an amount in dollars, such as 2.50")
    return int(Decimal(amount[1]) * 1_000_000)


def seconds(value: object) -> float:
    word = _normalize(value)
    if re.fullmatch(r"\d+(\.\d+)?", word):
        word += "s"
    parts = re.findall(_PART, word) if re.fullmatch(f"(?:{_PART})+", word) else []
    total = sum(float(number) * _UNITS[unit[0]] for number, unit in parts)
    if not 0.001 <= total <= 365 * _UNITS["d"]:
        raise ValueError("a length of time above zero, such as 90s, 30m or 1h30m")
    return total


def moment(value: object) -> str:
    """Read a time. A time of day means its next occurrence, and a duration counts from now."""
    now, word = datetime.now(), _normalize(value)
    try:
        if clock := re.fullmatch(r"(\d\d?)(?=\D)(?::(\d\d))?(?::\d\d)? ?(am|pm)?", word):
            written = f"{clock[1]}:{clock[2] or 0}{clock[3] or ''}"
            at = datetime.strptime(written, "%I:%M%p" if clock[3] else "%H:%M")
            result = datetime.combine(now, at.time())
            result += timedelta(days=result <= now)
        elif re.fullmatch(f"(?:{_PART})+", word):
            result = now + timedelta(seconds=seconds(value))
        else:
            result = datetime.fromisoformat(str(value).strip())
        return result.astimezone().isoformat()
    except (ValueError, OverflowError):
        raise ValueError("a time, such as 07:00, 7am, 8h or 2030-01-31T07:00") from None


def server_address(value: object) -> str:
    if not re.match(r"https?://\S", _normalize(value)):
        raise ValueError("an address that starts with http:// or https://")
    return text(value)


def web_address(value: object) -> str:
    if not re.fullmatch(r"https?://[\w.:\[\]-]+(/[\w./~%+-]*)?", str(value).strip(), re.ASCII):
        raise ValueError("an address with no login in it, such as https://git.example.com")
    return str(value).strip().rstrip("/")


def branch(value: object) -> str:
    """Read a branch name, by the rules of `git check-ref-format --branch`."""
    name = text(value).removeprefix("refs/heads/")
    forbidden = r"[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|^[-/]|[/.]$|(^|/)\.|\.lock(/|$)|^(@|HEAD|)$"
    if re.search(forbidden, name):
        raise ValueError("a branch name")
    return name


def own_branch(value: object) -> str:
    if not branch(value).startswith("wakeful/"):
        raise ValueError("a branch under wakeful/, the only ones that Wakeful moves")
    return branch(value)


def format_value(stored_as: str, value: object, separator: str = ", ") -> str:
    """Format a stored value as a person would type it. The caller must redact any secrets first."""
    if isinstance(value, list | tuple):
        return separator.join(value)
    if isinstance(value, bool):
        return str(value).lower()
    if value is None or value == UNLIMITED:
        return value or ""
    if stored_as == "until":
        return datetime.fromisoformat(str(value)).isoformat(timespec="seconds")
    if stored_as.endswith("_micros"):
        return f"{Decimal(str(value)).scaleb(-6).normalize():f}"
    return duration(float(str(value))) if stored_as.endswith("_timeout") else str(value)


def _normalize(value: object) -> str:
    return str(value).strip().lower()
