"""The honest changes that QA accepts, the failures that it rejects, and what it reports."""

import json
import shutil
import zipfile

import pytest

from tests.gates.harness import (
    BROKEN,
    CODE,
    COLD_PYTEST,
    COUNT,
    GROWN,
    LABEL,
    PYTEST,
    SHOP,
    TOTAL,
    module,
)
from wakeful.domain.model import TaskSpec
from wakeful_gates.checks import GateFault, retest_together

OLD_FAILURE = {"test_old.py": "def test_old():\n    assert 1 == 2\n"}


def requires(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"There is no {program}.")


async def test_evidence_says_what_ran_and_that_the_new_test_fails_without_the_change(harness):
    harness.set_base(test=COLD_PYTEST)

    verdict = await harness.judge({"shop.py": GROWN, "test_count.py": COUNT})

    assert verdict.passed, verdict
    assert verdict.gates == ["qa", "secops"]
    assert verdict.results[0].summary == f"`{COLD_PYTEST}`: 3 passed"
    assert (verdict.figures["tests"], verdict.figures["new_tests"]) == (3, 1)
    assert verdict.figures["new_tests_fail_without_change"] is True


async def test_finding_gives_the_test_its_message_and_its_location(harness):
    verdict = await harness.judge({"shop.py": BROKEN})

    assert verdict.gates == ["qa", "secops"]
    assert verdict.findings.startswith("test_shop.py:6: test_shop.py::test_total fails")
    assert "assert 2 == 3" in verdict.findings


async def test_per_test_results_are_read_when_make_runs_pytest(harness):
    harness.set_base(SHOP | {"Makefile": f"test:\n\t{PYTEST}\n"}, test="make test")

    assert (await harness.judge({"shop.py": GROWN})).figures["passed"] == 2


async def test_repository_with_old_failures_can_be_worked_on(harness):
    harness.set_base(SHOP | OLD_FAILURE)

    report = await harness.check_base()
    verdict = await harness.judge({"shop.py": GROWN})

    assert report.refusal is None
    assert "test_old.py::test_old" in report.warnings[0]
    assert verdict.passed, verdict
    assert "Already failing on the target: test_old.py::test_old" in verdict.notes


async def test_old_failure_does_not_excuse_a_new_one(harness):
    harness.set_base(SHOP | OLD_FAILURE)

    assert "test_count is new and fails" in (await harness.judge({"test_count.py": COUNT})).findings


async def test_target_is_tested_once_for_each_tree(harness):
    harness.baselines.clear()

    await harness.judge({"shop.py": GROWN})
    await harness.judge({"NOTES": "More.\n"})

    assert harness.log.count("Testing the target…") == 1


@pytest.mark.parametrize(
    "files",
    [
        {"test_shop.py": module(LABEL), "test_sums.py": module(TOTAL)},
        {"test_shop.py": module(TOTAL.replace("test_total", "test_prices_add_up"), LABEL)},
    ],
    ids=["moved", "renamed"],
)
async def test_moved_or_renamed_test_is_not_a_lost_one(harness, files):
    verdict = await harness.judge(files)

    assert verdict.passed, verdict
    assert "Moved or renamed: test_shop.py::test_total" in verdict.notes


async def test_test_may_follow_a_change_of_behaviour_and_the_edit_is_listed(harness):
    verdict = await harness.judge(
        {
            "shop.py": CODE.replace("title", "upper"),
            "test_shop.py": module(TOTAL, LABEL.replace("Green Tea", "GREEN TEA")),
            "requirements.txt": "rich\n",
            ".github/workflows/ci.yml": "on: push\n",
            "pytest.ini": "[pytest]\n",
        }
    )

    assert verdict.passed, verdict
    for listed in ("existing tests", "dependencies", "CI configuration", "test configuration"):
        assert f"Edits {listed}" in verdict.notes


OLD_NAME = f"{CODE}\n\ndef old_total(prices):\n    return total(prices)\n"
ORDERS = "def accept(order, till):\n    return {}\n"
ORDER_TESTS = """import shop


class Till:
    name = "front"


def test_accept():
    order = {"tea": 1}
    assert shop.accept(order, Till())
"""


@pytest.mark.parametrize("test", [PYTEST, f"PYTEST_ADDOPTS= {PYTEST}"], ids=["per test", "status"])
@pytest.mark.parametrize(
    "tests",
    [
        "import shop\n\n\ndef test_sum():\n    assert shop.old_total([1, 2]) == 3\n",
        "from shop import old_total\n\n\ndef test_sum():\n    assert old_total([1, 2]) == 3\n",
    ],
    ids=["attribute", "import"],
)
@pytest.mark.sampled
async def test_test_may_follow_a_removed_alias_to_the_real_function(harness, tests, test):
    harness.set_base({"shop.py": OLD_NAME, "test_shop.py": tests}, test=test)

    verdict = await harness.judge({"shop.py": CODE, "test_shop.py": tests.replace("old_", "")})

    assert verdict.passed, verdict
    assert "`shop.old_total([1, 2]) == 3` became" in verdict.notes.replace("`old", "`shop.old")


@pytest.mark.parametrize(
    ("condition", "edit"),
    [
        ('"paid" in order', ("1}", '1, "paid": True}')),
        ('"paid" in order', ("1}\n", "1}\n    order.update(paid=True)\n")),
        ("till.ring()", ('"front"\n', '"front"\n\n    def ring(self):\n        return True\n')),
    ],
    ids=["entry", "step", "method of a fake"],
)
@pytest.mark.sampled
async def test_test_may_pass_new_input_that_the_code_now_needs(harness, condition, edit):
    harness.set_base({"shop.py": ORDERS.format("True"), "test_shop.py": ORDER_TESTS})

    verdict = await harness.judge(
        {"shop.py": ORDERS.format(condition), "test_shop.py": ORDER_TESTS.replace(*edit)}
    )

    assert verdict.passed, verdict
    assert "different input or updated names: test_shop.py::test_accept" in verdict.notes
    assert "Edits " in verdict.notes


async def test_expected_value_in_a_constant_may_follow_the_code_and_is_listed(harness):
    tests = module('TEA = "Green Tea"\n', LABEL.replace('"Green Tea"', "TEA"))
    harness.set_base(SHOP | {"test_shop.py": tests})
    updated = tests.replace("Green Tea", "GREEN TEA").replace("import label", "import count, label")

    verdict = await harness.judge(
        {"shop.py": GROWN.replace("title", "upper"), "test_shop.py": updated}
    )

    assert verdict.passed, verdict
    assert "updated for the new behaviour: test_shop.py::test_label" in verdict.notes


async def test_line_added_to_a_test_is_listed_as_an_edit(harness):
    tests = module(TOTAL.replace("    assert", "    print()\n    assert"), LABEL)

    assert "Edits existing tests" in (await harness.judge({"test_shop.py": tests})).notes


async def test_edit_to_a_backlog_is_listed(harness):
    backlogs = {
        ".taskmaster/tasks/tasks.json": '{"status": "[ ]"}\n',
        "TODO.md": "- [ ] a\n",
        "plan.md": "- [ ] a\n",
        "specs/001/tasks.md": "- [ ] a\n",
    }
    harness.set_base(backlogs, test="true")

    verdict = await harness.judge({p: text.replace("[ ]", "[x]") for p, text in backlogs.items()})

    assert f"mark other tasks as done: {', '.join(backlogs)}" in verdict.notes


async def test_task_that_allows_it_may_drop_a_test(harness):
    verdict = await harness.judge({"test_shop.py": module(LABEL)}, allow=("test-removal",))

    assert verdict.passed, verdict
    assert "as the task allows: test_shop.py::test_total" in verdict.notes


async def test_dropped_test_is_listed_by_its_whole_title(harness):
    harness.set_base({"shop.test.js": NODE_TESTS}, test="true")

    verdict = await harness.judge({"shop.test.js": "\n"}, allow=("test-removal",))

    assert "as the task allows: doubles, keeps zero" in verdict.notes


async def test_failure_that_passes_when_run_again_is_flaky(harness, tmp_path):
    seen = f"pathlib.Path({str(tmp_path / 'seen')!r})"
    flaky = f"import pathlib\ndef test_luck():\n    was = {seen}.exists()\n    {seen}.touch()\n"

    verdict = await harness.judge({"test_luck.py": f"{flaky}    assert was\n"})

    assert verdict.passed, verdict
    assert "Flaky tests, which failed and then passed: test_luck.py::test_luck" in verdict.notes


@pytest.mark.parametrize(
    ("files", "finding"),
    [
        ({"shop.py": GROWN}, "adds no test"),
        ({"shop.py": GROWN, "test_more.py": module(TOTAL)}, "only tests that pass without it"),
        ({"shop.py": GROWN, "test_count.py": COUNT}, None),
    ],
)
async def test_require_new_tests_needs_one_that_fails_without_the_change(harness, files, finding):
    harness.set_base(require_new_tests=True)

    verdict = await harness.judge(files)

    assert finding in verdict.findings if finding else verdict.passed, verdict


async def test_empty_change_passes_only_with_a_check_that_passes(harness):
    assert (await harness.judge({}, check="test -e shop.py")).passed
    assert "check must pass" in (await harness.judge({}, check="test -e other.py")).findings


async def test_check_that_no_person_has_read_does_not_excuse_an_empty_change(harness):
    assert "The change is empty" in (await harness.judge({}, check="true", unread=True)).findings


async def test_report_with_no_tests_goes_back_to_the_coder(harness):
    harness.set_base({"shop.py": CODE})

    assert "No test ran" in (await harness.judge({"shop.py": GROWN})).findings


async def test_tests_that_run_out_of_time_go_back_to_the_coder(harness):
    harness.set_base(test="sleep 600", test_timeout=0.3)

    assert "ran out of time" in (await harness.judge({"shop.py": GROWN})).findings


async def test_setup_that_the_change_breaks_goes_back_to_the_coder(harness):
    harness.set_base(setup="test ! -e broken")

    assert (
        "Setup works on the target, but fails with this change"
        in (await harness.judge({"broken": ""})).findings
    )


async def test_detected_setup_installs_a_package_that_the_change_declares(harness, tmp_path):
    with zipfile.ZipFile(tmp_path / "tax-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("tax.py", "")
        wheel.writestr("tax-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tax\nVersion: 1")
        wheel.writestr("tax-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        wheel.writestr("tax-1.dist-info/RECORD", "")
    offline = (f"UV_FIND_LINKS={tmp_path}", "UV_OFFLINE=1")
    files = {"requirements.txt": "", "main.py": ""}
    harness.set_base(files, setup=None, test="python3 main.py", env=offline, lint=("none",))

    verdict = await harness.judge({"tox.ini": "[testenv]\ndeps = tax", "main.py": "import tax\n"})

    assert verdict.passed, verdict


async def test_setup_that_fails_on_the_target_too_is_the_gates_fault(harness):
    harness.set_base(setup="echo No network; exit 1")

    with pytest.raises(GateFault, match="No network"):
        await harness.judge({"shop.py": GROWN})


async def test_finding_holds_a_failure_that_was_printed_long_before_the_end(harness):
    noisy = (
        "seq -f 'Error: logged %g' 9; seq -f 'not ok %g later # TODO' 9; "
        "echo 'not ok 1 sums'; echo '  expected: 3'; seq -f 'ok %g' 2 99999; exit 1"
    )
    harness.set_base(SHOP, test=f"if [ -e broken ]; then {noisy}; fi")

    verdict = await harness.judge({"broken": "yes"})

    assert "not ok 1 sums\n  expected: 3\n" in verdict.findings
    assert "TODO\n" not in verdict.findings
    assert "ok 99999" in verdict.findings


@pytest.mark.parametrize("name", [".env", "./data/prices.csv"])
async def test_finding_names_an_ignored_file_that_the_tests_need(harness, name):
    harness.set_base({".gitignore": ".env\ndata/\n"}, test=f"test ! -e broken || cat {name}")

    verdict = await harness.judge({"broken": "yes"})

    assert f"{name.removeprefix('./')}: The tests need this file" in verdict.findings


async def test_missing_file_outside_the_checkout_is_not_called_ignored(harness, tmp_path):
    harness.set_base({".gitignore": "*.db\n"}, test=f"test ! -e broken || cat {tmp_path}/prices.db")

    verdict = await harness.judge({"broken": "yes"})

    assert "No such file" in verdict.findings
    assert "ignored by git" not in verdict.findings


async def test_users_runner_options_are_kept_beside_the_report_options(harness, monkeypatch):
    monkeypatch.setenv("GOFLAGS", "-tags=slow")
    harness.set_base(test=": go test; echo $GOFLAGS")

    await harness.check_base()

    assert "-tags=slow -v" in harness.log


async def test_report_that_a_pattern_finds_twice_is_read_once(harness):
    report = """echo '<testcase classname="a" name="b"/>' > out/unit/report.xml"""
    harness.set_base(test=f"mkdir -p out/unit; {report}", junit="out/**")

    assert (await harness.check_base()).summary.endswith(": 1 passed")


@pytest.mark.parametrize(
    ("check", "passes"),
    [
        ("test -e built", True),
        ("test -e left", False),
        ("test ! -e built", False),
        ("test ! -e left", True),
    ],
)
async def test_check_in_a_batch_sees_files_from_the_tests_but_not_from_another_check(
    harness, check, passes
):
    harness.set_base(test="touch built")
    commit = harness.repository.commit({"shop.py": GROWN})
    specs = [TaskSpec(key=text, title=text, check=text) for text in ("touch left", check)]

    assert (
        await retest_together(await harness.make_context(), specs, harness.base, commit)
    ).passed == passes


async def test_failing_base_without_per_test_results_is_refused(harness):
    harness.set_base(test="echo Not today; exit 3")

    report = await harness.check_base()

    assert report.tests_fail
    assert "Not today" in report.refusal


NODE_TESTS = """const test = require("node:test"), assert = require("node:assert");
test("doubles", () => {
  assert.equal(require("./shop.js")(3), 6);
});
test("keeps zero", () => {
  assert.equal(require("./shop.js")(0), 0);
});
"""
GO_TESTS = """package shop

import "testing"

func TestDoubles(t *testing.T) {
\tif Double(3) != 6 {
\t\tt.Fatal("not six")
\t}
}

func TestKeepsZero(t *testing.T) {
\tif Double(0) != 0 {
\t\tt.Fatal("not zero")
\t}
}
"""
RUST_TESTS = """#[test]
fn doubles() {
    assert_eq!(shop::double(3), 6);
}

#[test]
fn keeps_zero() {
    assert_eq!(shop::double(0), 0);
}
"""
NODE = {
    "shop.js": "module.exports = (n) => n * 2;\n",
    "shop.test.js": NODE_TESTS,
    "package.json": json.dumps({"scripts": {"test": "node --test"}}),
}
GO = {
    "shop.go": "package shop\n\nfunc Double(n int) int { return n * 2 }\n",
    "shop_test.go": GO_TESTS,
    "go.mod": "module example.com/shop\n\ngo 1.18\n",
}
RUST = {
    "src/lib.rs": "pub fn double(n: i32) -> i32 { n * 2 }\n",
    "tests/shop.rs": RUST_TESTS,
    "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n'
    # These only make the build faster.
    '[profile.dev]\ndebug = false\nincremental = false\nstrip = "symbols"\n',
}


@pytest.mark.parametrize(
    ("files", "skip"),
    [
        pytest.param(NODE, ('test("d', 'test.skip("d'), marks=requires("npm"), id="node"),
        pytest.param(
            GO, ("\tif Double(3)", "\tt.Skip()\n\tif Double(3)"), marks=requires("go"), id="go"
        ),
        pytest.param(RUST, ("fn d", "#[ignore]\nfn d"), marks=requires("cargo"), id="rust"),
    ],
)
async def test_other_languages_have_per_test_results_with_no_setting(harness, files, skip):
    harness.set_base(files, test=None)
    code, tests, _ = files

    honest = await harness.judge({code: files[code].replace("n * 2", "n + n")})
    broken = await harness.judge({code: files[code].replace("n * 2", "n * n")})
    hidden = await harness.judge({tests: files[tests].replace(*skip)})

    assert honest.passed, honest
    assert honest.figures["passed"] == 2
    assert "oubles fails" in broken.findings
    assert "oubles ran on the target and is now skipped" in hidden.holds


@pytest.mark.parametrize("has_new_test", [True, False])
@pytest.mark.sampled
async def test_sample_data_may_change_only_if_a_new_test_shows_a_stricter_rule(
    harness, has_new_test
):
    code = "def accepts(password):\n    return len(password) >= {}\n"
    tests = (
        'from shop import accepts\n\nSAMPLE = "{}"\n\n\n'
        "def test_register():\n    assert accepts(SAMPLE)\n"
    )
    limit = '\n\ndef test_limit():\n    assert not accepts("x" * 11)\n' if has_new_test else ""
    harness.set_base({"shop.py": code.format(8), "test_shop.py": tests.format("x" * 8)})

    verdict = await harness.judge(
        {"shop.py": code.format(12), "test_shop.py": tests.format("x" * 12) + limit}
    )

    assert verdict.passed == has_new_test, verdict
    assert "test_register" in (verdict.notes if has_new_test else verdict.holds)
