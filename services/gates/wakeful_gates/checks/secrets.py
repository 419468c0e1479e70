"""Finds the secrets that a change adds, and hides them in text that is shown or stored.

There are two kinds. A vendor's token or a private key is recognised by its form, in any file. A
password has no form, so it must both look real and follow a name such as `password`.

The detectors of detect-secrets are called directly. Its own scan would obey comments in the change,
skip files by name, and ask vendors whether a key is live.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from typing import Any

from msgspec import Struct

from wakeful_gates.checks import file_kinds
from wakeful_gates.checks.diff import ChangedFile, Diff, find_extra_lines, split_lines

# A regex holds the GIL while it runs, so a long line is scanned in overlapping pieces.
_PIECE, _OVERLAP = 1000, 300
_MAY_HOLD_SECRET = re.compile(r"[\w+/=.-]{16}|://|PRIVATE KEY|(?i:pass|pwd|secret|key|contrase)")
"""A cheap test that lets most lines skip the detectors."""
_CREDENTIAL = re.compile(r"key|token|secret|passw|credential|auth(?!or\b|ors)|bearer", re.I)
_NOT_CREDENTIAL = re.compile(
    r"sha-?\d|md5|hash|digest|checksum|integrity|fingerprint|public|pub_?key|cache|commit|alphabet",
    re.I,
)
_PLACEHOLDER = re.compile(
    r"example|sample|dummy|fake|placeholder|change.?(me|it|this)|your|redacted|xxxx|\*\*\*|\.\.\."
    r"|^test|^[<{\[(].*[>}\])]|^%(\w+%|\w$|[({])|[$#]\{|\$\(|\{\{|\{\w*\}"
    # A variable, or a password's hash as crypt writes it.
    r"|^\$+(?-i:[A-Z\d_]+|[a-z\d_]+|[A-Za-z_]+\d*)($|[$./:\[-])",
    re.I,
)
_SURELY_CREDENTIAL = re.compile(r".*(?<!hashed)(?<!hashed_)(passw|pwd|secret|api_?key|token)", re.I)
_SYMBOLS = "$%!@#&*^+<{[("
_OPENS_WITH_SYMBOL = re.compile(rf"""([=:(,>]\s*["'`])(?=[{re.escape(_SYMBOLS)}])""")
_LETTER_PREFIX = "lead_"
_NAME_OR_CODE = re.compile(
    r"[A-Za-z]+\d{0,3}([_./:-]+[A-Za-z]+\d{0,3})+|.*[\s()].*|[\^~<>=v]*\d+\.\d.*"
)
"""A dotted or hyphenated name, a phrase, a call or a version number."""
_LOCAL_OR_EXAMPLE_HOST = re.compile(
    r"(localhost|127\.|0\.0\.0\.0|\[::1|[\w-]+(?![\w.-])|([\w.-]+\.)?example\.)"
)
_KEY_BODY = re.compile(r"[A-Za-z0-9+/]{40,}={0,2}")
_WIDE = re.compile(r"(?<![A-Za-z\d]{2})[^\0](?:(?:\0[^\0]){7,}+|(?:\0\0\0[^\0]){7,}+)")
"""UTF-16 or UTF-32 text, which has NULs between its letters when it is read as UTF-8.

Windows tools and compiled programs write it. The lookbehind keeps the last letter of a preceding
ordinary word from being taken for its first.
"""
_PRINTED_NUL = re.compile(r"[\0\ufffd]|\\x00|\\u0000")
_SETTINGS_FILE = re.compile(
    r"(^|/)\.env[^/]*$|\.(env|ini|cfg|conf|properties|ya?ml|sh|npmrc)$|Dockerfile"
)
"""Files in which a value need not be quoted."""


class Secret(Struct, frozen=True):
    kind: str
    value: str
    path: str
    line: int


class _Detectors(Struct, frozen=True):
    patterns: list[tuple[str, re.Pattern[str]]]
    keyword: Any
    entropy: list[Any]
    is_sequence: Callable[[str], bool]


def find_secrets(diff: Diff) -> list[Secret]:
    """Return the secrets in the lines that a change adds. This is slow, so call it in a thread."""
    found: dict[tuple[str, int], Secret] = {}
    for file in diff.files:
        for number, line in file.added:
            for kind, value in _scan_line(file, number, line):
                # A secret that only moved is on the target already.
                if not any(_contains(other.old or "", value) for other in diff.files):
                    secret = Secret(kind, value, file.path, number)
                    found.setdefault((file.path + value, number), secret)
    return list(found.values())


def find_secrets_in_text(name: str, text: str) -> list[Secret]:
    """Return the secrets in some prose, found as in a new file that has this name."""
    file = ChangedFile(name, None, text, find_extra_lines(text, ""))
    return find_secrets(Diff("", "", [file]))


def redact_secrets(text: str, secrets: Sequence[Secret]) -> str:
    """Replace each secret in the text with `[secret]`, even if it is printed as wide text.

    Any sizeable part of a secret is replaced too, because test runners shorten what they quote.
    """
    values = {secret.value for secret in secrets}
    text = _mask(text, values)
    narrow = _PRINTED_NUL.sub("", text)
    masked = _mask(narrow, values)
    return text if masked == narrow else masked


@lru_cache(maxsize=1000)
def without_secrets(text: str) -> str:
    """Hide the secrets in prose that is to be published."""
    return redact_secrets(text, find_secrets_in_text("text", text))


def _contains(text: str, value: str) -> bool:
    """Return whether the text holds the value, either plainly or as wide text."""
    return any(gap.join(value) in text for gap in ("", "\0", "\0\0\0"))


def _remove_nuls(text: str) -> str:
    """Turn wide text into ordinary text, and any other NUL into a space."""
    if "\0" not in text:
        return text
    return _WIDE.sub(lambda wide: " " + wide[0].replace("\0", ""), text).replace("\0", " ")


def _mask(text: str, values: set[str]) -> str:
    for value in sorted(values, key=len, reverse=True):
        text = text.replace(value, "[secret]")

    def mask_part(word: re.Match[str]) -> str:
        return "[secret]" if any(word[0] in value for value in values) else word[0]

    return re.sub(r"[\w+/-]{10,}", mask_part, text) if values else text


@cache
def _load_detectors() -> _Detectors:
    """Import and build the detectors on first use, because that is slow."""
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class
    from detect_secrets.filters.heuristic import is_sequential_string
    from detect_secrets.plugins.high_entropy_strings import (
        Base64HighEntropyString,
        HexHighEntropyString,
    )
    from detect_secrets.plugins.keyword import KeywordDetector

    kinds: dict[str, Any] = get_mapping_from_secret_type_to_class()
    patterns = [
        (kind, pattern)
        for kind, detector in sorted(kinds.items())
        if not kind.startswith("Public IP")
        for pattern in getattr(detector, "denylist", ())
    ]
    # These formats are newer than the detectors.
    patterns += [
        ("Anthropic API Key", re.compile(r"sk-ant-[a-z]+\d\d-[\w-]{32,}")),
        ("OpenAI Token", re.compile(r"sk-(?:proj|svcacct|admin)-[\w-]{32,}")),
        ("GitHub Token", re.compile(r"github_pat_\w{40,}")),
        ("Google API Key", re.compile(r"AIza[\w-]{35}")),
    ]
    entropy = [Base64HighEntropyString(), HexHighEntropyString()]
    return _Detectors(patterns, KeywordDetector(), entropy, is_sequential_string)


def _scan_line(file: ChangedFile, number: int, raw: str) -> Iterator[tuple[str, str]]:
    """Yield the kind and the value of each secret on one added line.

    Passwords are not looked for in binary data.
    """
    line = _remove_nuls(raw)
    for start in range(0, max(len(line) - _OVERLAP, 1), _PIECE - _OVERLAP):
        if _MAY_HOLD_SECRET.search(piece := line[start : start + _PIECE]):
            yield from _find_tokens(file, number, piece)
            if line == raw:
                yield from _find_passwords(file.path, piece)


def _find_tokens(file: ChangedFile, number: int, line: str) -> Iterator[tuple[str, str]]:
    """Yield the secrets that have a known form: private keys, logins in URLs and tokens."""
    is_example = file_kinds.is_test(file.path) or file_kinds.is_documentation(file.path)
    for kind, pattern in _load_detectors().patterns:
        for match in pattern.finditer(line):
            if kind == "Private Key":
                following = "\n".join(split_lines(file.new or "")[number - 1 : number + 30])
                key = _remove_nuls(following).split("-END ")[0]
                yield from ((kind, body) for body in _KEY_BODY.findall(key))
            elif kind == "Basic Auth Credentials":
                harmless = is_example or _LOCAL_OR_EXAMPLE_HOST.match(line, match.end())
                if not harmless and _looks_real(match[1]):
                    yield kind, match[1]
            elif value := _vendor_token(kind, match, is_example):
                yield kind, value


def _find_passwords(path: str, line: str) -> Iterator[tuple[str, str]]:
    """Yield the passwords on a line, except in tests and lock files.

    In documentation, only a generated password in a settings file counts.
    """
    is_docs, is_settings = file_kinds.is_documentation(path), _SETTINGS_FILE.search(path)
    if file_kinds.is_test(path) or file_kinds.is_lock_file(path) or (is_docs and not is_settings):
        return
    if is_settings:
        # The detectors look for quoted values.
        line = re.sub(r"""([=:] *)([^\s'"#]+)\s*(#.*)?$""", r'\1"\2"', line, count=1)
    for kind, value in _find_candidates(path, line):
        real = _looks_real(value) and _is_named_as_credential(line, value)
        if real and (not is_docs or _looks_generated(value)):
            yield kind, value


def _find_candidates(path: str, line: str) -> Iterator[tuple[str, str]]:
    """Yield the values that follow a keyword such as `password`, and long random strings."""
    detectors = _load_detectors()
    # The detector skips a value that starts with a symbol, so put letters in front of it.
    prefixed = _OPENS_WITH_SYMBOL.sub(rf"\1{_LETTER_PREFIX}", line)
    for secret in detectors.keyword.analyze_line(filename=path, line=prefixed):
        yield "Password or key", secret.secret_value.removeprefix(_LETTER_PREFIX)
    for detector in detectors.entropy:
        for value in detector.analyze_string(line.replace("Bearer ", "")):
            random = detector.calculate_shannon_entropy(value) > detector.entropy_limit
            if random and len(value) >= 20:
                yield detector.secret_type, value


def _vendor_token(kind: str, match: re.Match[str], is_example: bool) -> str | None:
    """Return the whole token that a vendor's pattern matched, or None for a false alarm.

    That is a match inside encoded data, an ordinary word that fits Artifactory's loose pattern, or
    a token that a test or a document plainly made up.
    """
    line, text = match.string, match[0]
    if text[0].isalnum() and re.search(r"[A-Za-z0-9+]$", line[: match.start()]):
        return None
    whole = re.compile(r"[\w+/.-]*").match(line, match.end())
    value = max(re.findall(r"[\w+/.:-]+", text + (whole[0] if whole else "")), key=len, default="")
    made_up = _PLACEHOLDER.search(value) or len(set(value[-16:])) < 6 or kind == "JSON Web Token"
    loose = kind.startswith("Artifactory") and (value.isupper() or not re.search(r"\d", value))
    return None if loose or (is_example and made_up) else value


def _looks_real(value: str) -> bool:
    """Return whether a value could be a password, and is not a placeholder, a name or code."""
    mixed = re.search(r"[A-Za-z]", value) and re.search(r"[\d!@#&*]", value)
    long_and_random = len(value) >= 24 and len(set(value)) >= 12 and value.isalnum()
    if _PLACEHOLDER.search(value) or _load_detectors().is_sequence(value):
        return False
    bare = value.lstrip(_SYMBOLS)
    # A symbol followed by a word is a CSS selector, a YAML anchor or a tag.
    name = _NAME_OR_CODE.fullmatch(bare) or (bare != value and re.fullmatch(r"[A-Za-z]+\d?", bare))
    return long_and_random or (len(value) >= 6 and bool(mixed) and not name)


def _looks_generated(value: str) -> bool:
    """Return whether a value is too jumbled to have been made up for an example."""
    jumbled = len(re.findall(r"[A-Za-z]\d", value)) >= 2 and len(re.findall("[A-Z]+", value)) >= 2
    return len(value) >= 12 and jumbled and not value.isupper()


def _is_named_as_credential(line: str, value: str) -> bool:
    """Return whether the words before a value call it a credential.

    The value alone cannot show that, because a hash looks just as random.
    """
    before = line[: line.find(value)][-60:]
    named = _CREDENTIAL.search(before) or re.search("pwd|pass|contrase", before, re.I)
    # The last word says what it is: CACHE_PASSWORD is a password, and PASSWORD_HASH a hash.
    before = _SURELY_CREDENTIAL.sub("", before)
    return bool(named) and not _NOT_CREDENTIAL.search(before + value[:8])
