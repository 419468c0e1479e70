"""Which test commands give per-test results. Shell scripts stand in for the real runners."""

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
async def test_jest_reports_through_any_package_manager_in_the_root_folder(
    harness, tmp_path, monkeypatch, test, reported
):
    (tools := tmp_path / "tools").mkdir()
    for name in ("npm", "npx", "corepack"):
        (tools / name).write_text(PACKAGE_MANAGER)
        (tools / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tools), prepend=":")
    harness.set_base({"package.json": json.dumps({"scripts": {"test": "jest"}})}, test=test)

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
