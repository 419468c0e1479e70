"""Per-test results of Go and Rust, whose runners print them and write no report."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from wakeful_gates.checks.report_parsers import CaseResult, Outcome, shorten_message

_OUTCOMES: dict[str, Outcome] = {
    "PASS": "passed",
    "FAIL": "failed",
    "SKIP": "skipped",
    "ok": "passed",
    "FAILED": "failed",
    "ignored": "skipped",
}

_GO_START = re.compile(r"=== (?:RUN|CONT|NAME) +(\S+)")
# A test that prints no line feed leaves its last words in front of its result.
_GO_RESULT = re.compile(r"--- (PASS|FAIL|SKIP): (([^/\s]+)(\S*)) \([\d.]+s\)$")
_GO_PACKAGE = re.compile(r"(ok  |FAIL|\?   )\t(\S+)")

_RUST_BINARY = re.compile(r" +(?:Running (?:unittests )?(\S+) \(.*?([\w-]+)-\w+\)|Doc-tests (\S+))")
_RUST_RESULT = re.compile(r"test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored)\b,? ?(.*)")
_RUST_OUTPUT = re.compile(r"^---- (.+?) stdout ----\n(.*?)(?=^---- |^failures:$)", re.M | re.S)

_NO_TEST = re.compile(r"\[no test files\]|no tests to run|^running 0 tests", re.M)
_SOME_TEST = re.compile(r"^running [1-9]|--- (PASS|FAIL|SKIP): |^ok  \t(?!.*no tests to run)", re.M)


def ran_no_test(output: str) -> bool:
    """With `-q` or `-json`, tests run although no result can be read."""
    return bool(_NO_TEST.search(output)) and not _SOME_TEST.search(output)


def parse_go_output(output: str) -> Iterator[CaseResult]:
    """What `go test -v` prints. A package's name comes after its tests."""
    cases: list[CaseResult] = []
    printed: dict[str, list[str]] = {}
    running = ""
    for line in output.splitlines():
        if start := _GO_START.match(line):
            running = start[1]
        elif result := _GO_RESULT.search(line):
            outcome = _OUTCOMES[result[1]]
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
    """What `cargo test` prints."""
    printed: dict[str, str] = dict(_RUST_OUTPUT.findall(output))
    binary = ""
    for line in output.splitlines():
        if running := _RUST_BINARY.match(line):
            binary = running[2] or running[3]
        elif result := _RUST_RESULT.match(line):
            # A documentation test is named by its line, which any edit above it moves.
            *modules, name = re.sub(r" \(line \d+\)", "", result[1]).split("::")
            message = shorten_message(printed.get(result[1]) or result[3])
            yield CaseResult(
                "::".join([binary, *modules]), name, _OUTCOMES[result[2]], message=message
            )
