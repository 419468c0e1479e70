"""Parses per-test results from the output of Go and Rust, whose runners write no report."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from wakeful_gates.checks.report_parsers import CaseResult, Outcome, shorten_message

_GO_OUTCOMES: dict[str, Outcome] = {"PASS": "passed", "FAIL": "failed", "SKIP": "skipped"}
_RUST_OUTCOMES: dict[str, Outcome] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}

_GO_START = re.compile(r"=== (?:RUN|CONT|NAME) +(\S+)")
# This is not anchored, because a test's own output may not end with a line feed.
_GO_RESULT = re.compile(r"--- (PASS|FAIL|SKIP): (([^/\s]+)(\S*)) \([\d.]+s\)$")
_GO_PACKAGE = re.compile(r"(ok  |FAIL|\?   )\t(\S+)")

_RUST_BINARY = re.compile(r" +(?:Running (?:unittests )?(\S+) \(.*?([\w-]+)-\w+\)|Doc-tests (\S+))")
_RUST_RESULT = re.compile(r"test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored)\b,? ?(.*)")
_RUST_OUTPUT = re.compile(r"^---- (.+?) stdout ----\n(.*?)(?=^---- |^failures:$)", re.M | re.S)

_NO_TEST = re.compile(r"\[no test files\]|no tests to run|^running 0 tests", re.M)
_SOME_TEST = re.compile(r"^running [1-9]|--- (PASS|FAIL|SKIP): |^ok  \t(?!.*no tests to run)", re.M)


def ran_no_test(output: str) -> bool:
    """Return whether the output says that no test ran.

    Having no results to parse does not prove that: with `-q` or `-json`, tests run but are not
    listed in the usual form.
    """
    return bool(_NO_TEST.search(output)) and not _SOME_TEST.search(output)


def parse_go_output(output: str) -> Iterator[CaseResult]:
    """Yield the results that `go test -v` prints. A package's name follows its tests."""
    cases: list[CaseResult] = []
    printed: dict[str, list[str]] = {}
    running = ""
    for line in output.splitlines():
        if start := _GO_START.match(line):
            running = start[1]
        elif result := _GO_RESULT.search(line):
            outcome = _GO_OUTCOMES[result[1]]
            message = "" if outcome == "passed" else "\n".join(printed.get(result[2], []))
            cases.append(CaseResult("", result[3], outcome, result[4], shorten_message(message)))
        elif package := _GO_PACKAGE.match(line):
            yield from (replace(case, suite=package[2]) for case in cases)
            if package[1] == "FAIL" and all(case.outcome != "failed" for case in cases):
                message = "\n".join([*printed.get(running, []), line])
                yield CaseResult(package[2], "", "failed", message=shorten_message(message))
            cases, printed, running = [], {}, ""
        else:
            printed.setdefault(running, []).append(line)


def parse_rust_output(output: str) -> Iterator[CaseResult]:
    """Yield the results that `cargo test` prints."""
    printed: dict[str, str] = dict(_RUST_OUTPUT.findall(output))
    binary = ""
    for line in output.splitlines():
        if running := _RUST_BINARY.match(line):
            binary = running[2] or running[3]
        elif result := _RUST_RESULT.match(line):
            # Drop a documentation test's line number, which changes with any edit above it.
            *modules, name = re.sub(r" \(line \d+\)", "", result[1]).split("::")
            suite, outcome = "::".join([binary, *modules]), _RUST_OUTCOMES[result[2]]
            message = shorten_message(printed.get(result[1]) or result[3])
            yield CaseResult(suite, name, outcome, message=message)
