"""Make text from coders, tests and people safe to store and to show, and format values."""

import hashlib
import re
import unicodedata
from collections.abc import Collection
from itertools import islice

_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))")
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_INVISIBLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069]")
_ACCENTS = re.compile("[\u0300-\u036f]")
_QUOTED_LENGTH = 100


def storable(text: str) -> str:
    """Replace NUL and lone surrogates, which Postgres refuses in `text` and `jsonb`."""
    return _UNSTORABLE.sub("\ufffd", text)


def is_storable(text: str) -> bool:
    return "\0" not in text if text.isascii() else not _UNSTORABLE.search(text)


def plain(text: str) -> str:
    """Remove terminal escape sequences and control characters, except tabs and line feeds."""
    return _CONTROLS.sub("", _ESCAPES.sub("", text))


def show_invisible(code: str) -> str:
    """Write each character that can hide or reorder code as <U+XXXX>, for a person to see."""
    return _INVISIBLE.sub(lambda match: f"<U+{ord(match[0]):04X}>", code)


def normalize_text(text: str) -> str:
    """Return text as its writer saw it: with plain line ends and spaces, and no control codes."""
    return plain(text.replace("\r\n", "\n").replace("\r", "\n").replace("\N{NO-BREAK SPACE}", " "))


def one_line(text: str) -> str:
    return " ".join(plain(text).split())


def folded(text: str) -> str:
    """Return text for comparing with what a person typed: without case, accents or outer spaces."""
    decomposed = unicodedata.normalize("NFKD", text).casefold()
    return _ACCENTS.sub("", decomposed).strip()


def quote(text: str) -> str:
    """Put untrusted text in quotes for a message, shortened and with unprintables escaped."""
    shown = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text[:_QUOTED_LENGTH])
    return f'"{shown}…"' if len(text) > _QUOTED_LENGTH else f'"{shown}"'


def block_quote(text: str) -> str:
    """Mark every line as quoted, so that someone else's words cannot pass for ours in a prompt."""
    return "\n".join(f"> {line}".rstrip() for line in text.splitlines())


def backtick_fence(code: str, *, at_least: int) -> str:
    """Return enough backticks to enclose the code in Markdown: more than its longest run."""
    return "`" * max([at_least, *(len(run) + 1 for run in re.findall("`+", code))])


def cut_middle(text: str, length: int) -> str:
    """Shorten a line to its start and its end, where a coder says what it has left undone."""
    half = length // 2 - 3
    return text if len(text) <= length else f"{text[:half]} […] {text[-half:]}"


def without_login(text: str) -> str:
    """Hide the user name and password of any URL in the text."""
    return re.sub(r"(?<=://)[^/]*@", "…@", text)


def tail(text: str, characters: int = 2000) -> str:
    """Return the end of some output, cleaned so that a reason or a finding can quote it.

    A word that the cut has split is left out, since the rest of a token would not be recognised.
    """
    end = text[-characters:]
    if re.match(r"[\w-]", text[-characters - 1 : -characters]):
        end = re.sub(r"^[\w+/=.-]{1,200}(?=[^\w+/=.-])", "", end)
    end = plain(end).strip()
    return f"…{end}" if len(text) > characters else end


def safe_name(name: str) -> str:
    """Turn a name into a valid NATS subject token, folder name or branch name.

    A name that has to be changed gets a hash appended, so that different names stay different.
    """
    if re.fullmatch(r"[a-z0-9_][a-z0-9_-]{0,63}", name):
        return name
    readable = re.sub(r"[^a-z0-9_]+", "-", name.lower())[:48].strip("-")
    return f"{readable}-{hashlib.sha256(name.encode()).hexdigest()[:8]}".lstrip("-")


def counted(number: int, noun: str) -> str:
    """Format a number with its noun, such as "1 task" or "1,200 tasks"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Collection[str], most: int = 10) -> str:
    """Join the first `most` names with commas, and say how many more there are."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(islice(names, most)) + more


def dollars(micros: int) -> str:
    """Format millionths of a dollar, with four decimals for a small amount with part of a cent."""
    whole_cents = micros % 10_000 == 0 or micros >= 100_000
    return f"${micros / 1_000_000:,.{2 if whole_cents else 4}f}"


def duration(seconds: float) -> str:
    """Format seconds in the largest unit that divides them evenly, such as "2h", "90m" or "45s"."""
    for unit, size in (("h", 3600), ("m", 60)):
        if seconds >= size and seconds % size == 0:
            return f"{seconds / size:g}{unit}"
    return f"{seconds:g}s"
