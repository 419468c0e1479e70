"""Reads the errors in any checker's output, and finds those that a change adds.

There is no parser for each tool. An error is a line that names a place in one of the commit's
files. It is recognised again by its file, its message and the source line that it points at.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Mapping

from msgspec import Struct

from wakeful.foundation.text import one_line, plain

_MAX_LINE = 2000
_POSITION = r"(?::(\d+)(?::\d+)?|\((\d+),\d+\)|,? line (\d+))?"
_WORD_AND_POSITION = re.compile(rf"""([^\s:()'"`,]+){_POSITION}""")
_START_AND_POSITION = re.compile(rf"\s*+([^:]+?)(?=:|\(\d+,\d+\)|$){_POSITION}")
"""A path with spaces or parentheses can be told from other text only at the start of a line."""
_UNDER_HEADING = re.compile(r"\s+(?:\W+\s+)?(\d+):\d+\s+(\S.*)")
_ADVICE = re.compile(r"(note|help|hint|info|information)\b", re.IGNORECASE)
_WARNING = re.compile(r"warn(ing)?\b", re.IGNORECASE)
_NUMBER = re.compile(r"\d+")
_QUOTED = re.compile(r"""`[^`]*`|"[^"]*"|'[^']*'""")
_RULE = re.compile(r"\b[A-Z]{1,5}\d{3,5}\b|\[[a-z-]+\]$|\(report\w+\)$")


class LintProblem(Struct, frozen=True):
    """One error that a check reported. Without a path, it is a line of unrecognised output."""

    message: str
    path: str | None = None
    line: int | None = None

    @property
    def wording(self) -> str:
        """The message without its numbers, which often refer to other lines."""
        rule = _RULE.search(self.message)
        return f"{rule[0] if rule else ''} {_NUMBER.sub('', self.message)}"

    @property
    def rule(self) -> str:
        """The code of the rule that was broken, or else the message without its names."""
        rule = _RULE.search(self.message)
        return rule[0] if rule else _QUOTED.sub("", self.wording)


def read_problems(output: str, paths: Collection[str], root: str, folder: str) -> list[LintProblem]:
    """Return the errors in the output of a check that failed in `folder` of the checkout `root`.

    The most exact kind of line wins: errors with a line number, then warnings with one, then lines
    that name a file, and then every line.
    """

    def resolve(word: str) -> str | None:
        name = word.strip().removeprefix(f"{root}/")
        places = [name] if name != word.strip() else [posixpath.join(folder, name), name]
        return next((path for path in map(posixpath.normpath, places) if path in paths), None)

    found: list[LintProblem] = []
    heading, previous = None, ""
    for text in (line[:_MAX_LINE] for line in plain(output).splitlines() if line.strip()):
        matches = [
            *filter(None, [_START_AND_POSITION.match(text)]),
            *_WORD_AND_POSITION.finditer(text),
        ]
        place = next((match for match in matches if resolve(match[1])), None)
        if heading and (entry := _UNDER_HEADING.fullmatch(text)):
            found.append(LintProblem(one_line(entry[2]), heading, int(entry[1])))
        elif place:
            path, number = resolve(place[1]), place[2] or place[3] or place[4]
            message = one_line(text[place.end() :].replace(f"{root}/", "")).strip(":-━ ")
            before = one_line(text[: place.start()])
            if not re.search(r"\w", message) and number:
                # Compilers print the message first, and then an arrow to the place.
                message = before if re.search(r"\w", before) else previous
            elif not number:
                heading = path if not (message or before) else heading
                message = f"{before} {message}".strip() or "The check lists this file."
            found.append(LintProblem(message, path, int(number) if number else None))
        else:
            found.append(LintProblem(one_line(text.replace(f"{root}/", ""))))
        previous = one_line(text)

    reported = [problem for problem in found if not _ADVICE.match(problem.message)]
    numbered = [problem for problem in reported if problem.line is not None]
    errors = [problem for problem in numbered if not _WARNING.match(problem.message)]
    return errors or numbered or [problem for problem in reported if problem.path] or found


def find_new(
    before: list[LintProblem],
    after: list[LintProblem],
    changed: Mapping[str, tuple[list[str], list[str]]],
    renamed: Mapping[str, str],
) -> list[LintProblem]:
    """Return the problems in `after` that none in `before` accounts for.

    `changed` has the old and the new lines of each changed file, and `renamed` the new path for
    each old one. Problems are paired in several passes, from the closest likeness to the loosest.
    """

    def code(problem: LintProblem, side: int) -> str:
        lines = changed.get(problem.path or "", ([], []))[side]
        return "".join("".join(lines[(problem.line or 0) - 1 : problem.line or 0]).split())

    def path(problem: LintProblem, side: int) -> str | None:
        return problem.path if side else renamed.get(problem.path or "", problem.path)

    likenesses: list[Callable[[LintProblem, int], Hashable]] = [
        # The file is untouched, and the error is where it was.
        lambda p, side: p if p.path not in changed else side,
        # The line is the same, though it may have moved within its file.
        lambda p, side: (path(p, side), p.wording, code(p, side)),
        # The line has moved to another file.
        lambda p, side: (p.rule, code(p, side)) if code(p, side) else side,
        # The line was edited, and still has its error.
        lambda p, side: (path(p, side), p.wording),
        # The message of an untouched line names something that was renamed.
        lambda p, side: (p.path, p.line, p.rule) if p.line and p.path not in changed else side,
    ]
    for likeness in likenesses:
        common = Counter(likeness(p, 0) for p in before) & Counter(likeness(p, 1) for p in after)
        before = _unpaired(before, [likeness(p, 0) for p in before], common)
        after = _unpaired(after, [likeness(p, 1) for p in after], common)
    return after


def _unpaired(
    problems: list[LintProblem], keys: list[Hashable], pairs: Counter[Hashable]
) -> list[LintProblem]:
    left, unpaired = pairs.copy(), []
    for problem, key in zip(problems, keys, strict=True):
        left[key] -= 1
        if left[key] < 0:
            unpaired.append(problem)
    return unpaired
