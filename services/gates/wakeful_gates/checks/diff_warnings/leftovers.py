"""Finds the temporary files and debugging statements that a change leaves behind."""

import posixpath
import re
from collections.abc import Iterator

from wakeful_gates.checks.diff import Diff, find_extra_lines
from wakeful_gates.checks.statements import CodeChange

_TEMPORARY = re.compile(
    r"(\.(bak|backup|orig|rej|old|save|sw[op]|te?mp|log|pid|prof)\d*|~)$|(^|/)(nohup\.out|#.*#)$"
    r"|\.(bak|backup|orig|old)\.\w+$| copy( \d+)?\.\w+$|(^|/)(scratch|untitled)[^/]*$"
    r"|^\.?(te?mp|scratch)/|^(scripts?|tools?|tests?)/_?(debug|te?mp|try|repro)[_-][^/]*$",
    re.I,
)
_TEMPORARY_IN_ROOT = re.compile(
    r"_?((debug|dbg|te?mp|try|repro\w*|verify|check|quick|manual|experiment|play(ground)?|poc|fix)"
    r"([_-][\w-]+|\d*)\.(py|[cm]?[jt]s|sh)|[\w-]*(debug|te?mp|output|results?|log)\.(txt|json|out)"
    r"|out\.txt|[\w-]*(notes|summary|plan|implementation)\.(md|txt)|[\w.-]+\.(patch|diff|out))",
    re.I,
)
_COPY_SUFFIX = re.compile(r"[_.-](old|new|orig(inal)?|backup|bak|copy|fixed|te?mp)(?=\.\w+$)", re.I)
_TEST_DATA = re.compile(r"(^|/)(fixtures?|__fixtures__|testdata|(tests?|specs?)/[^/]+)/")

_BREAKPOINT = re.compile(r"debugger$|breakpoint\(\)|i?pu?db\.set_trace\(|(ic|dbg!)\(")
_PRINT = re.compile(
    r"(p?print|pprint\.pprint|console\.(log|debug|dir|trace)|(fmt\.P|p)rint(ln|f)?|e?println!)\("
)
_DEBUG_TEXT = re.compile(r"""["'`]\W*(DEBUG|DBG|XXX|HERE|debug:|>>>)""")
_ASKS_FOR_OUTPUT = re.compile(
    r"\b(print|output|log(s|ging|ged)?\b|debug|verbose|show|display|std(out|err))", re.I
)


def find_files(diff: Diff, task: str) -> list[str]:
    """Return the new files that are named like temporary ones, and that nothing mentions."""
    new = [file.path for file in diff.files if file.old is None]
    paths = {file.path for file in diff.files}

    def is_temporary(path: str) -> bool:
        original = _COPY_SUFFIX.sub("", path)
        is_copy = original != path and original in paths
        return is_copy or bool(_TEMPORARY.search(path) or _TEMPORARY_IN_ROOT.fullmatch(path))

    def is_mentioned(path: str) -> bool:
        name = re.escape(posixpath.basename(path))
        module = re.escape(posixpath.splitext(posixpath.basename(path))[0])
        mention = re.compile(rf"(?<![\w.-]){name}(?![\w-])|(import |from |\./){module}(?![\w.-])")
        others = (line for file in diff.files if file.path != path for _, line in file.added)
        return any(map(mention.search, (task, *others)))

    suspects = [path for path in new if is_temporary(path) and not _TEST_DATA.search(path)]
    return [path for path in suspects[:100] if not is_mentioned(path)]


def find_commented_out(change: CodeChange) -> Iterator[str]:
    """Yield the first place at which the change turns old code into a comment."""
    starts = {statement.line for statement in change.old.statements}
    removed = find_extra_lines(change.file.old or "", change.file.new or "")
    code = {line.strip() for number, line in removed if number in starts}
    for number, line in change.file.added:
        if (comment := re.match(r"\s*(?:#|//)(.*)", line)) and comment[1].strip() in code:
            yield f"{change.path}:{number}"
            return


def find_debugging(change: CodeChange, task: str) -> Iterator[str]:
    """Yield each new breakpoint, and each new print in a file that used to print nothing."""
    printed_before = any(_PRINT.match(statement.text) for statement in change.old.statements)
    may_print = printed_before or change.file.old is None
    for statement in change.changed:
        text = statement.text
        is_program = any(s.name == "main" or "__main__" in s.text for s in statement.ancestors())
        is_stray = _DEBUG_TEXT.search(text) or not (may_print or is_program)
        if _BREAKPOINT.match(text) or (
            _PRINT.match(text) and is_stray and not _ASKS_FOR_OUTPUT.search(task)
        ):
            yield f"{change.path}:{statement.line}"
