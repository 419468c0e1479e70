"""Which test commands give per-test results. Shell scripts stand in for Go and Cargo."""

import json
import shlex
import sys

import pytest

from wakeful_gates.checks import suite_runs, tap_results
from wakeful_gates.checks.report_parsers import index_by_id, parse_report


@pytest.mark.parametrize(
    ("runner", "printed", "passes"),
    [
        ("cargo test -q", r"running 0 tests\nrunning 2 tests\n..\n", True),
        ("cargo test", r"running 0 tests\n", False),
        ("go test -v=false", r"?   \tshop/cmd\t[no test files]\nok  \tshop\t0.1s\n", True),
        ("go test -json", r'{"Output":"[no test files]"}\n{"Output":"--- PASS: TestA"}\n', True),
        ("go test", r"ok  \tshop\t0.1s [no tests to run]\n", False),
    ],
)
async def test_runner_that_lists_no_test_is_rejected_only_if_it_ran_none(
    harness, runner, printed, passes
):
    harness.set_base(test=f": {runner}; printf '{printed}'")

    verdict = await harness.judge({"NOTES": "More.\n"})

    assert verdict.passed == passes, verdict


async def test_pytest_parameter_may_contain_vitests_suite_separator(harness):
    tests = 'import pytest\n\n\n@pytest.mark.parametrize("text", ["2 > 1"])\ndef test_{}(text):\n'
    tests += "    assert text\n"
    harness.set_base({"test_rules.py": tests.format("old")})

    verdict = await harness.judge({"test_rules.py": tests.format("new")})

    assert verdict.passed, verdict
    assert "test_rules.py::test_old[2 > 1] → test_rules.py::test_new[2 > 1]" in verdict.notes


UNITTESTS = """import unittest

class Cart(unittest.TestCase):
    def test_adds(self):
        unittest.TextTestRunner().run(unittest.FunctionTestCase(lambda: 1 / 0))

    def test_sizes(self):
        for size in (1, 2):
            with self.subTest(size):
                self.assertEqual(size, 2)

    @unittest.skip("No till")
    def test_pays(self):
        pass

class Till(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        raise OSError

    def test_opens(self):
        pass
"""


async def test_unittest_reports_each_test_but_not_those_that_a_test_runs(harness):
    test = f"{shlex.quote(sys.executable)} -m unittest"
    harness.set_base({"test_cart.py": UNITTESTS, "test_broken.py": "import nothing\n"}, test=test)
    context = await harness.make_context()
    plan = await suite_runs.load_plan(context, harness.base, test)

    run = await suite_runs.run_quietly(context, await context.clean_checkout(harness.base), plan)

    assert {name: case.outcome for name, case in run.tests.items()} == {
        "test_broken.py": "failed",
        "test_cart.py::Cart::test_adds": "passed",
        "test_cart.py::Cart::test_pays": "skipped",
        "test_cart.py::Cart::test_sizes": "failed",
        "setUpClass (test_cart.Till)": "failed",
    }
    assert "1 != 2" in run.tests["test_cart.py::Cart::test_sizes"].message


TAPE = """# tape in web/
TAP version 13
# adds
ok 1 is true
not ok 2 is two
  ---
    actual: 1
  ...
# removes
ok 3 is empty # SKIP
# tests 3
"""
TAP = """# tap in /
TAP version 14
# Subtest: a.js
    # Subtest: adds
        ok 1 - is true
        not ok 2 - is two
          ---
          actual: 1

          source: |
            ok 9 - quoted
          ...
    not ok 1 - adds # time=1ms
    ok 2 - at the top
not ok 1 - a.js # time=2ms
# Subtest: b.js
    ok 1 - loads
not ok 2 - b.js # time=2ms
  ---
  exitCode: 1
  ...
"""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            TAPE,
            {
                "web::adds[is true]": "passed",
                "web::adds[is two]": "failed",
                "web::removes[is empty]": "skipped",
            },
        ),
        (
            TAP,
            {
                "a.js::adds[is true]": "passed",
                "a.js::adds[is two]": "failed",
                "a.js[at the top]": "passed",
                "b.js[loads]": "passed",
                "b.js": "failed",
            },
        ),
    ],
)
def test_each_assertion_of_tape_and_tap_is_a_case_of_its_test(text, expected):
    cases = list(tap_results.parse_tap(tap_results.HEADING.match(text)))

    assert {case.id: case.outcome for case in cases} == expected
    assert cases[1].message.startswith("actual: 1")


def test_file_that_two_projects_run_has_the_same_ids_whichever_finishes_first():
    tests = [{"title": "adds", "status": status} for status in ("passed", "skipped")]
    files = [{"name": "a.js", "status": "passed", "assertionResults": [test]} for test in tests]

    first, second = (
        index_by_id(parse_report(json.dumps({"testResults": order})))
        for order in (files, files[::-1])
    )

    assert len(first) == 2
    assert first == second
