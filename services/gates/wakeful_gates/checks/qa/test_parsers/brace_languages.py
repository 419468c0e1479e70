"""Finds tests in Go, Rust, JavaScript and TypeScript, with regexes and by matching braces."""

import re
from collections.abc import Iterator

from msgspec import Struct

from wakeful_gates.checks.qa.test_parsers.parsed_test import ParsedTest


class _Language(Struct, frozen=True):
    """The regexes that describe one language's tests."""

    suffix: str
    literal: str
    """A string, character or regex literal, inside which braces do not count."""
    opening: str
    """The start of a test, up to and including the brace that opens its body."""
    assertion: str
    skip: str
    disabled: str
    failure: str
    """Not a regex: a failing statement, formatted with the named groups of `opening`."""


_DOUBLE = r'"(?:\\.|[^"\\\n])*"'
_CHARACTER = r"'(?:\\[^'\n]+|\\'|[^'\\\n])'"
_LANGUAGES = (
    _Language(
        suffix=r"_test\.go$",
        literal=rf"{_DOUBLE}|{_CHARACTER}|`[^`]*`",
        opening=r"(?m)^func (?P<name>Test\w*)\((?P<t>\w+) \*testing\.T\) \{",
        assertion=r"\.(Error|Fatal|Fail)\w*\(|\b(assert|require)\w*[.(]|\(t[,)]|, t[,)]|\bpanic\(",
        skip=r"\.Skip(f|Now)?\(",
        disabled=r"\A\s*\w+\.Skip(f|Now)?\(",
        failure=" {t}.FailNow();",
    ),
    _Language(
        suffix=r"\.rs$",
        literal=rf'r(?P<hashes>#+)".*?"(?P=hashes)|\br"[^"]*"|"(?:\\.|[^"\\])*"|{_CHARACTER}',
        opening=r"(?P<marks>(?:#\[ignore[^\n]*\s*)?#\[(?:\w+::)?test\b[^\n]*?\]\s*(?:#\[[^\n]*\s*)*)"
        r"(?:pub )?(?:async )?fn (?P<name>\w+)\(\)[^{;]*\{",
        assertion=r"assert|panic|unreachable!|\.(unwrap|expect)\w*\(|\?[;.)]|\b(check|verify)\w*\(",
        skip=r"#\[(cfg_attr\(.*)?ignore",
        disabled=r"#\[ignore",
        failure=" assert!(1 == 2);",
    ),
    _Language(
        suffix=r"\.[cm]?[jt]sx?$",
        literal=rf"{_DOUBLE}|'(?:\\.|[^'\\\n])*'|`(?:\\.|[^`\\])*`"
        r"|(?<=[(,=:\s])/(?![/*\s])(?:\\.|[^/\\\n])+/",
        opening=r"(?<![\w.])(?P<marks>x?(?:it|test)(?:\.\w+)?)\(\s*(?P<q>['\"`])"
        r"(?P<name>(?:\\.|(?!(?P=q))[^\\\n])*)(?P=q)\s*,\s*(?P<options>\{[^{}]*\}\s*,\s*)?"
        r"(?:async\s*)?(?:function\s*\w*\s*\([^()]*\)|(?:\([^()]*\)|\w+)\s*=>)\s*\{",
        assertion=r"(?i)assert|expect|should|\bt\.\w+\(|equal\(|\b(ok|throws?|rejects|done|check\w*)\b",
        skip=r"\.(skip|todo)\b|\bx(it|test)\b|\b(skip|todo):",
        disabled=r"\A(x\w+|\w+\.(skip|todo))\b|\b(skip|todo): *true",
        failure=" if (Date) throw new Error();",
    ),
)
_VACUOUS = re.compile(
    r"(assert(\.ok|!)?\(true\)|expect\((true|1)\)\.to\w+\((true|1)?\)|assert_eq!\(1, 1\));?"
)
"""An assertion that cannot fail."""


def supports(path: str) -> bool:
    return any(re.search(language.suffix, path) for language in _LANGUAGES)


def parse_tests(path: str, text: str) -> Iterator[ParsedTest]:
    for language in _LANGUAGES:
        if re.search(language.suffix, path):
            yield from _parse_language(language, path, text)


def _parse_language(language: _Language, path: str, text: str) -> Iterator[ParsedTest]:
    # Both copies keep their offsets. `code` has comments blanked out, and `bare` literals too.
    pieces = re.compile(rf"(?P<comment>//[^\n]*|/\*.*?\*/)|{language.literal}", re.S)
    code = pieces.sub(lambda m: _blank(m[0]) if m["comment"] else m[0], text)
    bare = pieces.sub(lambda m: _blank(m[0]), text)
    for opening in re.finditer(language.opening, code):
        start, parts = opening.end(), opening.groupdict("")
        if bare[start - 1] != "{" or (end := _find_closing_brace(bare, start)) is None:
            continue
        marks = parts.get("marks", "") + parts.get("options", "")
        body = code[start:end]
        whole = " ".join(f"{marks} {body}".split())
        reached = [] if re.match(r"\s*return\s*[;\n]", body) else body.splitlines()
        rows = [" ".join(row.split()) for row in [*marks.splitlines(), *reached]]
        asserts = [
            r for r in rows if re.search(language.assertion, r) and not _VACUOUS.fullmatch(r)
        ]
        conditions = [row for row in rows if asserts and row.startswith("if ")]
        yield ParsedTest(
            path=path,
            line=text.count("\n", 0, opening.start("name")) + 1,
            name=re.sub(r"\\(.)", r"\1", parts["name"]),
            text=whole,
            assertions=(*asserts, *conditions),
            skips=len(re.findall(language.skip, whole)),
            disabled=bool(re.search(language.disabled, whole)),
            start=start,
            failure="" if "should_panic" in marks else language.failure.format_map(parts),
        )


def _blank(text: str) -> str:
    return re.sub(r"[^\n]", " ", text)


def _find_closing_brace(bare: str, start: int) -> int | None:
    """Return the offset of the brace that closes the block whose body begins at `start`."""
    depth = 1
    for brace in re.compile("[{}]").finditer(bare, start):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return brace.start()
    return None
