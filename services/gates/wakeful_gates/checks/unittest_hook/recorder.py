"""Writes the results of unittest's runner beside this file, in the form of Jest's JSON.

This runs in the project's Python, which is 3.8 or later, and imports nothing of Wakeful's.
"""

from __future__ import annotations

import json
import os
import sys
import time
import unittest
from pathlib import Path
from typing import Any

_RUNNING = "WAKEFUL_IN_UNITTEST"
"""Is set while the suite runs, so that a runner which a test starts is not counted."""


def install() -> None:
    runner: Any = unittest.TextTestRunner
    run = runner.run

    def run_and_report(self: Any, suite: Any) -> Any:
        if _RUNNING in os.environ or "PYTEST_CURRENT_TEST" in os.environ:
            return run(self, suite)
        started: list[Any] = []
        make_result = self._makeResult
        self._makeResult = lambda: _noting_starts(make_result(), started)
        report = Path(__file__).with_name(f"{time.time_ns() // 10**6}-{os.getpid()}.report")
        os.environ[_RUNNING] = "1"
        try:
            result = run(self, suite)
        finally:
            os.environ.pop(_RUNNING, None)
            self._makeResult = make_result
        text = json.dumps({"testResults": _list_results(started, result)}, ensure_ascii=False)
        report.write_bytes(text.encode(errors="replace"))
        return result

    runner.run = run_and_report


def _noting_starts(result: Any, started: list[Any]) -> Any:
    """Make a result add each test to `started`, since it lists only those that do not pass."""
    start = result.startTest

    def note_and_start(test: Any) -> None:
        started.append(test)
        start(test)

    result.startTest = note_and_start
    return result


def _list_results(started: list[Any], result: Any) -> list[dict[str, Any]]:
    # Tests are told apart by identity, because two copies of one test are equal.
    found = {id(test): (test, "passed", "") for test in started}
    others = [(test, "skipped", why) for test, why in result.skipped if not _is_subtest(test)]
    others += [(test, "skipped", "xfail") for test, _ in result.expectedFailures]
    others += [(test, "failed", "Unexpected success") for test in result.unexpectedSuccesses]
    others += [(test, "failed", trace) for test, trace in [*result.errors, *result.failures]]
    for test, status, message in others:
        whole = test.test_case if _is_subtest(test) else test
        found[id(whole)] = (whole, status, message)
    return [_describe(*outcome) for outcome in found.values()]


def _is_subtest(test: Any) -> bool:
    return type(test).__name__ == "_SubTest"


def _describe(test: Any, status: str, message: str) -> dict[str, Any]:
    module, groups, title = type(test).__module__, [type(test).__name__], test.id()
    if module == "doctest":
        file, groups = test._dt_test.filename, []
    elif module == "unittest.loader":
        # A module that fails to load, or is skipped whole, is a test named after the module.
        file, groups, title = Path(test._testMethodName.replace(".", "/") + ".py"), [], ""
    elif module == "unittest.suite":
        # A failure in setUpClass or the like is named as in "setUpClass (module.Class)".
        file, groups = "", []
    else:
        file = getattr(sys.modules.get(module), "__file__", None)
        title = getattr(test, "_testMethodName", title)
    case = {"ancestorTitles": groups, "title": title, "status": status}
    return {
        "name": str(Path(file).absolute()) if file else "",
        "status": status,
        "assertionResults": [{**case, "failureMessages": [str(message)]}],
    }
