"""Recognize the optional fields of a task, such as `id: cache`, and apply their values."""

import difflib
import re
import shutil
import unicodedata
from functools import lru_cache

from wakeful.backlogs.parsed_backlog import Entry, ParsedBacklog, Reference
from wakeful.backlogs.translations import PRIORITIES, fold, split_names
from wakeful.foundation.errors import did_you_mean
from wakeful.foundation.keys import KEY_RULE, is_key, make_key
from wakeful.foundation.text import quote
from wakeful.schemas.backlog import Priority
from wakeful.settings.coder_names import WORKING_CODERS, read_named_coder

_FIELD_NAMES = {
    "id": "id",
    "after": "after",
    "depends on": "after",
    "dependson": "after",
    "blocked by": "after",
    "module": "module",
    "priority": "priority",
    "check": "check",
    "allow": "allow",
    "coder": "coder",
    # These often list libraries or skills, so a value that names no task is only a warning.
    "depends": "maybe after",
    "dependencies": "maybe after",
    "dependency": "maybe after",
    "prerequisites": "maybe after",
    "requires": "maybe after",
    "deps": "maybe after",
}
_FIELD = re.compile(r"([*_`]{0,2})([A-Za-z][A-Za-z _-]{0,14}?)(\1)?\s*[:：](\1)?\s*")
_DEPENDS = re.compile(r"[*_]*(?:depends on|blocked by)[*_]*\s+", re.IGNORECASE)
_QUOTED_OR_NAME = re.compile(
    r"""``(?s:.*?)``|`[^`]*`|"[^"]*"|(?<!\w)'[^']*'"""
    rf"|(?P<gap>[,;|·] ?| )(?=[*_]{{0,2}}(?:{'|'.join(_FIELD_NAMES)})[*_]{{0,2}}[:：])",
    re.IGNORECASE,
)
_ONE_WORD = ("id", "module", "priority", "allow", "coder")
_NOT_SET = ("none", "n/a", "-", "–", "—")
_PROSE = re.compile(r"(that|the|whether|make sure|ensure|verify|confirm|all|it|no)\s", re.I)
_ONLY_WORDS = re.compile(r"([^\W\d_]+)(?:,? \w+){2,}\.?")
_is_program = lru_cache(maxsize=1024)(shutil.which)
_PRIORITY_WORDS: dict[Priority, str] = {
    "critical": "critical urgent highest blocker p0 0",
    "high": "high major must p1 1",
    "normal": "normal medium med should none no p2 2",
    "low": "low lowest minor trivial could p3 p4 p5 3 4 5",
}
_PRIORITIES = {word: level for level, words in _PRIORITY_WORDS.items() for word in words.split()}
_TRANSLATED = {name: level for level in _PRIORITY_WORDS for name in split_names(PRIORITIES[level])}


def is_prose(text: str) -> bool:
    """Return True if the text certainly has no field in it. This is a fast first check."""
    if ":" in text or "：" in text:
        return False
    return text[:1] not in "*_dDbB" or not _DEPENDS.match(text)


def split_field(text: str) -> tuple[str, str] | None:
    """Return the canonical name and the value of the field that starts a line, if one does."""
    if match := _FIELD.match(text):
        name = _FIELD_NAMES.get(match[2].lower().replace("-", " ").replace("_", " "))
        if name:
            value = text[match.end() :]
            wraps_the_line = match[1] and not (match[3] or match[4])
            return name, value.removesuffix(match[1]) if wraps_the_line else value
    if match := _DEPENDS.match(text):
        # With no colon, more than one word may be a sentence: "depends on the locale".
        value = text[match.end() :]
        return "maybe after" if " " in value.replace(", ", ",") else "after", value
    return None


def find_buried(text: str) -> str | None:
    """Return the name of a field that follows an unknown one, as in `owner: Ada, after: parse`."""
    if not _FIELD.match(text):
        return None
    gaps = (match for match in _QUOTED_OR_NAME.finditer(text) if (match["gap"] or "").strip())
    fields = (split_field(text[gap.end() :][:40]) for gap in gaps)
    return next((field[0] for field in fields if field and field[0] != "maybe after"), None)


def find_misspelled(text: str) -> str | None:
    """Return the name of the field that a line probably meant, such as "after" for `afer: b`."""
    match = _FIELD.match(text)
    return match and _closest_field_name(match[2].lower())


@lru_cache(maxsize=1024)
def _closest_field_name(name: str) -> str | None:
    names = ("after", "depends on", "module", "priority", "check", "allow")
    return next(iter(difflib.get_close_matches(name, names, n=1, cutoff=0.8)), None)


def set_fields(
    entry: Entry, name: str, value: str, line: int | None, parsed: ParsedBacklog
) -> bool:
    """Apply a field and any others on its line, as in `module: search, after: parse`.

    Return False if the line should also stay in the description.
    """
    if is_prose(value):
        return set_field(entry, name, value, line, parsed)
    pairs, start = [], 0
    for match in _QUOTED_OR_NAME.finditer(value):
        # A command or a title contains spaces, so only punctuation can end its value.
        ends = match["gap"] and (match["gap"] != " " or name in _ONE_WORD)
        if ends and match.start() >= start and (following := _FIELD.match(value, match.end())):
            pairs.append((name, value[start : match.start()]))
            name, start = _FIELD_NAMES.get(following[2].lower(), name), following.end()
    pairs.append((name, value[start:]))
    for field, text in pairs:
        if entry.state == "open" and field in ("module", "priority") and re.search(r"\w: ", text):
            message = f"all of {quote(text)} is read as the {field}. Give each field its own line."
            parsed.warn("field", line, message)
    applied = [set_field(entry, field, text, line, parsed) for field, text in pairs]
    return all(applied)


def set_field(entry: Entry, name: str, value: str, line: int | None, parsed: ParsedBacklog) -> bool:
    """Apply one field to an entry. Return False if its line should stay in the description."""
    value = value.strip()
    if name == "id":
        _set_id(entry, value, line, parsed)
    elif entry.state != "open" or not value:
        return False
    elif name in ("after", "maybe after"):
        entry.after.append(Reference(value, line, required=name == "after"))
        return name == "after"
    elif value.strip("`*_").lower() in _NOT_SET:
        return True
    elif name == "module":
        module = value.strip("`*\"' ")
        entry.module = module if is_key(module) else make_key(module)
    elif name == "priority":
        if not (priority := read_priority(value)):
            message = f"{quote(value)} is not a priority. Use critical, high, normal or low."
            raise parsed.error(line, message + did_you_mean(value.lower(), _PRIORITY_WORDS))
        entry.priority = priority
    elif name == "check":
        return _set_check(entry, value, line, parsed)
    elif name == "coder":
        return _set_coder(entry, value, line, parsed)
    elif make_key(value) == "test-removal":
        entry.allow = ["test-removal"]
    else:
        raise parsed.error(line, f'{quote(value)} cannot be allowed. Only "test-removal" can.')
    return True


def script_to_check(code: str) -> str:
    """Turn a code block into the value of a `check` field that fails if any of its lines fails."""
    script = code.strip()
    return f"`` set -e\n{script} ``" if "\n" in script else script and f"`` {script} ``"


def read_priority(value: str) -> Priority | None:
    """Return the priority that a text such as "P1" or "Must have" means, or None if unknown."""
    words = re.findall(r"\w+", unicodedata.normalize("NFKC", value).lower())[:3]
    words[1:] = [word for word in words[1:] if not word.isdigit()]
    # A name outranks a number, because teams disagree on whether 0 or 1 is the top.
    words.sort(key=lambda word: not word.isalpha() or word in ("no", "must", "should", "could"))
    return next(
        (_PRIORITIES[word] for word in words if word in _PRIORITIES), _TRANSLATED.get(fold(value))
    )


def set_tool_priority(entry: Entry, value: str, parsed: ParsedBacklog) -> None:
    """Set a priority that another tool wrote. An unknown one is only a warning."""
    if priority := read_priority(value or "normal"):
        entry.priority = priority
    elif entry.state == "open":
        parsed.warn("priority", entry.line, f"the priority {quote(value)} is read as normal.")


def _set_id(entry: Entry, value: str, line: int | None, parsed: ParsedBacklog) -> None:
    key = value.strip("`*\"' ").removeprefix("#")
    if is_key(key) and entry.id in (None, key):
        entry.id = key
    elif entry.state == "open" and entry.id:
        raise parsed.error(line, f'this task already has the id "{entry.id}". Keep one of the two.')
    elif entry.state == "open" and key:
        raise parsed.error(line, f"{quote(key)} cannot be an id. {KEY_RULE}")


def _set_coder(entry: Entry, value: str, line: int | None, parsed: ParsedBacklog) -> bool:
    """Give the entry a coder of its own. Return False if the value is none, or is a command."""
    if coder := read_named_coder(value.rstrip(".,;").strip("`*_\"'“”‘’ ").replace("：", ":")):
        entry.coder = coder
        return True
    message = f"{quote(value)} is not a coder, so the task gets the usual one."
    forms = f"Write NAME or NAME:MODEL, where NAME is one of {', '.join(WORKING_CODERS)}."
    parsed.warn("coder", line, f"{message} {forms}")
    return False


def _set_check(entry: Entry, value: str, line: int | None, parsed: ParsedBacklog) -> bool:
    """Add a command to the entry's check. Return False if the value is a sentence instead."""
    # The backticks are Markdown. If they stayed, the shell would run the command's output.
    if quoted := re.fullmatch(r"`` ?(.+?) ?``|`([^`]+)`[^`]*", value, re.DOTALL):
        value = quoted[1] or quoted[2]
    elif _PROSE.match(value) or value.startswith("`"):
        message = '"check" takes one command, and this reads as a sentence, so it is not run.'
        parsed.warn("check", line, f"{message} Put backticks around a command.")
        return False
    elif (words := _ONLY_WORDS.fullmatch(value)) and not _is_program(words[1]):
        message = f'this "check" is run as a command, and "{words[1]}" is not a program here.'
        parsed.warn("check", line, f'{message} If it is a sentence, remove "check:".')
    # Each command ends with a newline, so that a trailing comment cannot swallow the next one.
    # The first is tested through `$?`, because `set -e` has no effect to the left of `&&`.
    entry.check = f"( {entry.check}\n); [ $? = 0 ] && ( {value}\n)" if entry.check else value
    return True
