"""Finds the tests in source files, and what each of them asserts."""

from collections.abc import Mapping

from wakeful_gates.checks import file_kinds
from wakeful_gates.checks.qa.test_parsers import brace_languages, python
from wakeful_gates.checks.qa.test_parsers.parsed_test import ParsedTest

__all__ = ["ParsedTest", "find_tests", "insert_failures", "may_hold_tests"]

_MAX_FILE_LENGTH = 1024 * 1024


def may_hold_tests(path: str) -> bool:
    if path.endswith(".rs"):
        return True
    return file_kinds.is_test(path) and (path.endswith(".py") or brace_languages.supports(path))


def find_tests(files: Mapping[str, str]) -> list[ParsedTest]:
    wanted = {
        p: text for p, text in files.items() if may_hold_tests(p) and len(text) < _MAX_FILE_LENGTH
    }
    found = python.parse_tests(
        {path: text for path, text in wanted.items() if path.endswith(".py")}
    )
    return found + [
        test for path, text in wanted.items() for test in brace_languages.parse_tests(path, text)
    ]


def insert_failures(text: str, tests: list[ParsedTest]) -> str:
    """The file, with a failing assertion at the start of each of these tests."""
    for test in sorted(tests, key=lambda test: test.start, reverse=True):
        text = text[: test.start] + test.failure + text[test.start :]
    return text
