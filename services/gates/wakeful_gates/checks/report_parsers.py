"""The type of a per-test result, and parsers for JUnit XML and Jest's JSON."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal
from xml.etree import ElementTree

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from wakeful.foundation.text import plain

Outcome = Literal["passed", "failed", "skipped"]

_MAX_MESSAGE_LENGTH = 1200
_JS_FILE = re.compile(r"\S+\.[cm]?[jt]sx?")


class CaseResult(Struct, frozen=True, omit_defaults=True):
    """The result of one test case. Baselines store it as JSON, so the field names must stay."""

    suite: str
    """The file or package and any classes or groups around the test, joined by `::`."""
    name: str
    """The function's name or the test's title. It is empty for a whole file or package."""
    outcome: Outcome
    variant: str = ""
    """The parameters or subtest that tell one function's cases apart."""
    message: str = ""
    path: str | None = None
    line: int | None = None

    @property
    def function(self) -> str:
        """The id without the variant, which all the cases of one test share."""
        return "::".join(part for part in (self.suite, self.name) if part)

    @property
    def id(self) -> str:
        return self.function + self.variant

    @property
    def is_xfail(self) -> bool:
        """Whether a skipped case is one that is expected to fail."""
        return self.message.startswith("xfail")


ResultsById = dict[str, CaseResult]


class UnreadableReportError(Exception):
    """A report is not valid JUnit XML or Jest JSON."""


def index_by_id(cases: Iterable[CaseResult]) -> ResultsById:
    """Return the cases by id. A repeated id is numbered, so a pass cannot overwrite a failure."""
    tests: ResultsById = {}
    repeats: dict[str, int] = {}
    for case in cases:
        count = repeats[case.id] = repeats.get(case.id, 0) + 1
        if count > 1:
            case = replace(case, variant=f"{case.variant} #{count}")
        tests[case.id] = case
    return tests


def with_outcome(outcome: Outcome, tests: ResultsById | None) -> list[CaseResult]:
    return [case for case in (tests or {}).values() if case.outcome == outcome]


def shorten_message(message: str) -> str:
    """Return a failure's message as plain text, without its middle if it is too long."""
    text, half = plain(message).strip(), _MAX_MESSAGE_LENGTH // 2
    if len(text) <= _MAX_MESSAGE_LENGTH:
        return text
    # Cut between words, because half of a secret could not be recognised and hidden.
    start, end = re.sub(r"\S{1,200}\Z", "", text[:half]), re.sub(r"\A\S{1,200}", "", text[-half:])
    return f"{start}\n…\n{end}"


def parse_report(text: str) -> list[CaseResult]:
    """Return the cases in one Jest report, or in any number of JUnit reports in a row."""
    try:
        if text.lstrip().startswith("{"):
            return list(_parse_jest(msgspec.json.decode(text, type=_JestReport)))
        joined = re.sub(r"<\?xml[^>]*\?>", "", plain(text))
        return list(_parse_junit(ElementTree.fromstring(f"<all>{joined}</all>"), ()))
    except (ElementTree.ParseError, msgspec.DecodeError, RecursionError) as error:
        raise UnreadableReportError(str(error)) from error


def _parse_junit(parent: ElementTree.Element, suites: tuple[str, ...]) -> Iterator[CaseResult]:
    for element in parent:
        if element.tag == "testcase":
            yield _parse_junit_case(element, suites)
        elif element.tag == "testsuite":
            yield from _parse_junit(element, (*suites, element.get("name", "")))
        else:
            yield from _parse_junit(element, suites)


def _parse_junit_case(element: ElementTree.Element, suites: tuple[str, ...]) -> CaseResult:
    """Convert a `<testcase>`, evening out the ways in which runners name their tests."""
    outcome: Outcome = "passed"
    message = ""
    for child in element:
        if child.tag in ("failure", "error"):
            outcome, message = "failed", (child.text or "").strip() or child.get("message", "")
            break
        if child.tag == "skipped":
            kind = "xfail " if child.get("type") == "pytest.xfail" else ""
            outcome, message = "skipped", kind + child.get("message", "")
            if message == "collection skipped":
                # For a whole file, pytest gives the reason at the end of a tuple.
                message = (child.text or "").partition("Skipped: ")[2][:-2] or message
    suite, name, path = element.get("classname", ""), element.get("name", ""), element.get("file")
    line, variant = None, ""
    if path and path.endswith(".py"):
        module = path.removesuffix(".py").replace("/", ".")
        if not suite:
            suite, name = path, ""
        elif f"{suite}.".startswith(f"{module}."):
            suite = path + suite.removeprefix(module).replace(".", "::")
        if (counted_from_zero := element.get("line", "")).isdecimal():
            line = int(counted_from_zero) + 1
    elif _JS_FILE.fullmatch(name):
        # Node reports a file that fails to load as a test named after the file.
        suite, name = name, ""
    elif suite in ("", "test"):
        # Node gives every test the class "test", and nests its suites instead.
        suite = "::".join(suites)
    # Vitest puts " > " between a test's groups. In pytest's brackets it is part of a parameter.
    *groups, name = [name] if re.fullmatch(r"\w+\[.*\]", name, re.S) else name.split(" > ")
    if parts := re.fullmatch(r"(\w+)(\[.*\]|/.*)", name, re.S):
        name, variant = parts.groups()
    suite = "::".join([suite, *groups])
    return CaseResult(suite, name, outcome, variant, shorten_message(message), path, line)


class _JestTest(Struct, rename="camel"):
    title: str
    status: str
    ancestor_titles: list[str] = []
    failure_messages: list[str] | None = None


class _JestFile(Struct, rename="camel"):
    name: str
    status: str
    assertion_results: list[_JestTest]
    message: str = ""


class _JestReport(Struct, rename="camel"):
    test_results: list[_JestFile]


def _name_and_statuses(file: _JestFile) -> tuple[str, list[str]]:
    return file.name, [test.status for test in file.assertion_results]


def _parse_jest(report: _JestReport) -> Iterator[CaseResult]:
    """Yield each test's result, and one for a file that fails although none of its tests does."""
    outcomes: dict[str, Outcome] = {"passed": "passed", "failed": "failed"}
    # Several projects of Jest's or vitest's can run one file, and finish in any order.
    for file in sorted(report.test_results, key=_name_and_statuses):
        if file.status == "failed" and all(t.status != "failed" for t in file.assertion_results):
            message = shorten_message(file.message)
            yield CaseResult(file.name, "", "failed", message=message, path=file.name)
        for test in file.assertion_results:
            suite = "::".join(filter(None, [file.name, *test.ancestor_titles]))
            outcome = outcomes.get(test.status, "skipped")
            message = shorten_message("\n".join(test.failure_messages or ()))
            yield CaseResult(suite, test.title, outcome, message=message, path=file.name or None)
