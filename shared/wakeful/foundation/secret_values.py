"""Tells the secrets in a settings file such as .env, or in variables, from the ordinary values.

A value is a secret if its name says so, if it is the password in a URL, .netrc or .pgpass, if it
is a line of a private key, or if it is a long random string in a .env file or in a file that
holds nothing else.
"""

import codecs
import io
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePosixPath
from urllib.parse import unquote

from dotenv.parser import parse_stream

_MIN_LENGTH = 6
"""Hiding a shorter value would hide ordinary words and numbers."""
_MAX_LINE_LENGTH = 10_000
_ENV_FILE = re.compile(r"(^|\.)env(rc)?($|[._-])|\.vars$|flaskenv$")
_SECRET_NAME = re.compile(
    r"(secret|token|pass(word|wd|phrase)?|pwd|credentials?|key|auth|salt|pepper)(_?base)?[_\d]*$"
    r"|(^|_)(secret|pass(word)?|token|key)_(?!.*(file|path|dir|ur[il]|endpoint|name|length|size"
    r"|algorithm|hasher|type|header|prefix|ttl|expir|lifetime))",
    re.IGNORECASE,
)
_CERTAIN_NAME = re.compile(r"secret|pass(w|ph)|pwd|credential|api_?key|(^|_)pass$|token$", re.I)
_NOT_SECRET_VARIABLE = re.compile(r"(OLD)?PWD|GIT_CONFIG_KEY_\d+|WAKEFUL_TASK_KEY")
_PLAIN_WORDS = re.compile(r"[a-z_.:+-]{,15}")
"""Such a value is a secret only under a certain name. `SORT_KEY=created_at` has none."""
_ORDINARY = re.compile(
    r"true|false|(en|dis)abled?|required|optional|default|localhost|development|production|staging"
    r"|testing|example|password|secret|change.?(me|it)|postgres|wakeful|[\d.]{,7}|(.)\3*"
    r"|[<\[].*[>\]]|\$\{.*\}|\$[A-Z_]+|[a-z+]+://[^/]*/?"
    # A key in base64 can begin with a slash too, but it changes case far more often than a path.
    r"|(?!(?:.*?(?-i:[a-z\d][A-Z])){4})(~|\.{,2})/[\w.-]+[./][\w./-]+",
    re.IGNORECASE,
)
"""A switch, a well-known default, a small number, a placeholder, a path or a server's address."""
_ASSIGNMENT = re.compile(
    r"""(?<![\w-])(?P<name>[\w-]+)["']?[ \t]*[:=][ \t]*
        (?:"(?P<double>[^"\n]*)"|'(?P<single>[^'\n]*)'
        |(?P<bare>[^\s"',;(\[{]+)(?=[ \t]*(?:\#|$)))""",
    re.VERBOSE,
)
"""A name and its value, as JSON, YAML, TOML, INI files and most languages write them."""
_PASSWORD_IN_ADDRESS = re.compile(
    r"://(?:[^:/@\s]*:|(?=[\w-]{20,}@))([^/\s]+)@"
    r"|[?&; ](?:password|pwd|\w*(?:key|token|secret))=([^&;\s\"']+)",
    re.I,
)
_XML_ELEMENT = re.compile(r"<(?P<name>[\w-]+)>(?P<value>[^<>\n]+)</")
_PASSWORD_FILES = {
    re.compile(r"netrc|authinfo"): re.compile(
        r"""(?<!\S)(?:password|account)\s+(?:"((?:\\.|[^"\\])*)"|(\S+))"""
    ),
    re.compile(r"pgpass"): re.compile(r"^(?:(?:\\.|[^:\\\n])*:){4}((?:\\.|[^:\\\n])+)", re.M),
}
"""Files in which a password has no name, and where it stands. A backslash escapes a character."""
_PRIVATE_KEY = re.compile(r"PRIVATE KEY[ A-Z]*-----(.*?)-----END", re.DOTALL)
_LONG_WORD = re.compile(r"[\w+-]{20,}", re.ASCII)


def find_secret_values(path: str, content: bytes) -> dict[str, str]:
    """Return each secret in the file, with the name of its variable or else of the file."""
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = content.decode("utf-16" if is_wide else "utf-8-sig", "replace")
    if "\0" in text:
        return {}
    file_name = PurePosixPath(path).name
    return _without_ordinary(_find_candidates(file_name, text.replace("\r\n", "\n")))


def find_secret_variables(variables: Mapping[str, str], *, chosen: bool) -> dict[str, str]:
    """Return each secret among environment variables, with its variable's name.

    A random string counts only in variables that the user has `chosen` to pass on, since a whole
    environment also has ids and hashes.
    """
    return _without_ordinary(
        (name, secret)
        for name, value in variables.items()
        if not _NOT_SECRET_VARIABLE.fullmatch(name)
        for secret in _find_in_value(name, value, random_words=chosen and value[:1] != "/")
    )


def _without_ordinary(candidates: Iterable[tuple[str, str]]) -> dict[str, str]:
    found: dict[str, str] = {}
    for name, value in candidates:
        for line in map(str.strip, value.splitlines()):
            is_ordinary = _ORDINARY.fullmatch(line) or line.startswith("-----")
            if _MIN_LENGTH <= len(line) <= _MAX_LINE_LENGTH and not is_ordinary:
                found.setdefault(line, name)
    return found


def _find_candidates(file_name: str, text: str) -> Iterator[tuple[str, str]]:
    is_env_file = bool(_ENV_FILE.search(file_name))
    for name, value in _read_variables(text) if is_env_file else _read_assignments(text):
        # Outside a .env file, a name that is only "key" belongs to an entry of a map.
        by_name = name if is_env_file or name.lower() != "key" else ""
        for secret in _find_in_value(by_name, value, random_words=is_env_file):
            yield name, secret
    yield from ((file_name, password) for password in _find_passwords(text))
    for kind, place in _PASSWORD_FILES.items():
        for found in place.finditer(text) if kind.search(file_name) else ():
            written = "".join(found.groups(""))
            yield from ((file_name, form) for form in (written, re.sub(r"\\(.)", r"\1", written)))
    for key in _PRIVATE_KEY.findall(text.replace("\\n", "\n")):
        yield from ((file_name, line) for line in re.findall(r"[A-Za-z0-9+/=]{20,}", key))
    if len(text.split(maxsplit=1)) == 1 and re.fullmatch(r"[\w+/=.-]+", text.strip()):
        yield from ((file_name, word) for word in find_random_words(text))


def _find_in_value(name: str, value: str, *, random_words: bool) -> Iterator[str]:
    is_plain = _PLAIN_WORDS.fullmatch(value) and not _CERTAIN_NAME.search(name)
    if _SECRET_NAME.search(name) and not is_plain:
        yield value
    yield from _find_passwords(value)
    if random_words:
        yield from find_random_words(value)


def _read_variables(text: str) -> Iterator[tuple[str, str]]:
    """Yield a .env file's variables. A line in another dialect is read as in any other file."""
    for binding in parse_stream(io.StringIO(text)):
        if binding.key and binding.value:
            yield binding.key, binding.value
        else:
            yield from _read_assignments(binding.original.string)


def _read_assignments(text: str) -> Iterator[tuple[str, str]]:
    for line in text.replace("\\n", "\n").splitlines():
        for found in _ASSIGNMENT.finditer(line):
            yield found["name"], found["double"] or found["single"] or found["bare"] or ""
        yield from _XML_ELEMENT.findall(line)


def _find_passwords(text: str) -> Iterator[str]:
    for in_login, in_option in _PASSWORD_IN_ADDRESS.findall(text):
        yield from (password := in_login or in_option, unquote(password))


def find_random_words(text: str) -> list[str]:
    """Return the long words in which letters and digits alternate, as in a generated token."""
    return [word for word in _LONG_WORD.findall(text) if len(re.findall(r"\d[A-Za-z]", word)) >= 3]
