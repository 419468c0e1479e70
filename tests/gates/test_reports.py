"""Which test commands give per-test results. Shell scripts stand in for Go and Cargo."""

import pytest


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
    assert "test_rules.py::test_old → test_rules.py::test_new" in verdict.notes
