"""Which commands give per-test results. Scripts stand in for the runners."""

import json

import pytest

ADDS = {"title": "adds", "status": "passed"}
JEST = {"testResults": [{"name": "a.test.js", "status": "passed", "assertionResults": [ADDS]}]}
PACKAGE_MANAGER = f"""#!/bin/sh
for word; do case $word in --outputFile=*) echo '{json.dumps(JEST)}' > "${{word#*=}}";; esac; done
"""


@pytest.mark.parametrize(
    ("test", "reported"),
    [
        ("npm test", True),
        ("npx --yes --prefer-offline pnpm@9.1.0 test", True),
        ("corepack yarn test", True),
        ("true && npm test", True),
        ("cd . && npm test", False),
    ],
)
async def test_jest_reports_behind_the_roots_test_script_however_that_is_called(
    harness, tmp_path, monkeypatch, test, reported
):
    (tools := tmp_path / "tools").mkdir()
    for name in ("npm", "npx", "corepack"):
        (tools / name).write_text(PACKAGE_MANAGER)
        (tools / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tools), prepend=":")
    harness.begin({"package.json": json.dumps({"scripts": {"test": "jest"}})}, test=test)

    assert (await harness.check_base()).summary.endswith(": 1 passed") == reported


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
async def test_runner_that_names_no_test_has_not_always_run_none(harness, runner, printed, passes):
    harness.begin(test=f": {runner}; printf '{printed}'")

    verdict = await harness.judge({"NOTES": "More.\n"})

    assert verdict.passed == passes, verdict


async def test_parameter_of_a_test_may_hold_what_vitest_puts_between_suites(harness):
    tests = 'import pytest\n\n\n@pytest.mark.parametrize("text", ["2 > 1"])\ndef test_{}(text):\n'
    tests += "    assert text\n"
    harness.begin({"test_rules.py": tests.format("old")})

    verdict = await harness.judge({"test_rules.py": tests.format("new")})

    assert verdict.passed, verdict
    assert "test_rules.py::test_old → test_rules.py::test_new" in verdict.notes
